#include "agent/sync/retirement.hpp"

#include <algorithm>
#include <climits>

#include "agent/sync/contents.hpp"
#include "work/keys.hpp"

namespace agent {
namespace {

using kube::Json;

bool is_confirmed(const Json& object) { return kube::annotation(object, work::kConfirmDeletion) == "true"; }

class Retirement {
 public:
  Retirement(Pass& pass, const std::set<std::string>& wanted_uids)
      : pass_(pass), shop_(pass.shop), record_(*pass.record), wanted_uids_(wanted_uids) {
    // Once held, a deletion stays held when the window has passed, and also when the store was lost.
    was_held_ =
        kube::text(status::find_condition(pass.status(), status::kDeleted), {"reason"}) == status::kDeletionHeld;
  }

  // True when all are withdrawn.
  kube::Task<bool> run(bool listed_too) {
    // Another agent, with newer Works than the stored ones, may have written these objects since.
    if (shop_.mode != Mode::online) {
      pass_.waits_for_source = true;
      co_return false;
    }
    std::vector<std::pair<int, std::string>> order;
    for (const auto& object : record_.objects) {
      // What is only read stays on record to the last, so that its Namespace is spared.
      const int turn = object.read_only ? INT_MAX : -apply::rank(unpack(object.key));
      if (listed_too || !object.listed) order.emplace_back(turn, object.key);
    }
    std::ranges::sort(order);
    for (const auto& [rank, key] : order) {
      // Deleting a Namespace or a CRD would take with it the very object that is held or refused.
      if (rank >= -apply::rank({.kind = "Namespace"}) && (!held_.empty() || !problems_.empty())) break;
      co_await withdraw_from(key);
      if (pass_.superseded() || (pass_.failed && !shop_.member.client.link_up())) co_return false;
    }
    conclude();
    co_return held_.empty() && problems_.empty();
  }

 private:
  kube::Task<> withdraw_from(const std::string& key) {
    if (record_.find(key)->read_only) co_return shop_.ledger.untrack(record_, key);
    apply::Withdrawal withdrawal = withdrawal_of(record_, shop_.ledger, pass_.owner, pass_.preserve, wanted_uids_);
    withdrawal.still_wanted = [this, wanted = withdrawal.still_wanted](const Json& live) {
      return pass_.superseded() || wanted(live);
    };
    withdrawal.may_delete = [this](const Json& live) { return may_delete(live); };
    pass_.asked_member = true;
    try {
      const apply::Withdrawn result = co_await apply::withdraw(shop_.member, unpack(key), withdrawal);
      if (!pass_.superseded()) note(key, result);
    } catch (const kube::Error& error) {
      const auto* rejection = dynamic_cast<const apply::Rejected*>(&error);
      pass_.fail(rejection != nullptr ? rejection->retry_after : shop_.member.client.asked_to_wait());
      problems_.push_back(unpack(key).describe() + ": " + error.what());
    }
  }

  bool may_delete(const Json& live) {
    if (!shop_.guard.enabled() || is_confirmed(pass_.work) || is_confirmed(live)) return true;
    if (const auto other = contents_of(live, shop_.ledger, record_).other_work; !other.empty()) {
      kube::fail(
          "the deletion guard waits, since that would also delete objects of Work {}; to go ahead, annotate this Work "
          "or the object with {}=true",
          other, work::kConfirmDeletion);
    }
    if (record_.admitted) return true;
    if (was_held_ || !held_.empty() || !shop_.guard_admits()) return false;
    record_.admitted = true;
    shop_.ledger.save(record_);
    shop_.store.commit();
    return true;
  }

  void note(const std::string& key, const apply::Withdrawn& result) {
    const auto live = kube::ObjectKey::of(result.live);
    if (result.held) {
      held_.push_back(live.describe());
      // So that a confirmation on the object is noticed.
      if (result.resource && result.resource->watchable)
        record_.find(key)->watch = shop_.watches.follow(*result.resource, live, false);
      return;
    }
    static constexpr std::array kDone{"", "handed over", "released", "deleted"};
    if (result.disposal != apply::Disposal::leave) {
      kube::log::info(kDone.at(static_cast<std::size_t>(result.disposal)),
                      {{"work", record_.name}, {"object", live.describe()}});
    }
    if (result.disposal == apply::Disposal::release &&
        (record_.says(&Tracked::keep, result.live) || apply::Controls::of(result.live).keep))
      note_kept(live, *result.resource, shop_.ledger);
    // It is nobody's until the other Work has written it, which may fail.
    if (result.disposal == apply::Disposal::hand_over) {
      shop_.orphans.add(pack(live), pass_.owner);
      note_kept(live, *result.resource, shop_.ledger, &record_);
    }
    shop_.ledger.untrack(record_, key);
    shop_.queue_others_wanting(key, record_);
  }

  void conclude() {
    record_.held = !held_.empty();
    if (held_.empty() && problems_.empty()) {
      record_.admitted = false;
      status::remove_condition(pass_.status(), status::kDeleted);
    } else {
      auto condition = held_.empty() ? status::deletion_refused(problems_) : status::deletion_held(held_);
      // A failure to read the object must not lift a hold.
      if (was_held_ && shop_.guard.enabled() && !is_confirmed(pass_.work)) condition.reason = status::kDeletionHeld;
      if (pass_.set_condition(condition)) {
        kube::log::warn("not deleted", {{"work", record_.name}, {"cause", condition.message}});
        pass_.raise_on_work(status::kExecution, "DeleteFailed", condition.message);
      }
    }
    pass_.store_status();
  }

  Pass& pass_;
  Workshop& shop_;
  Record& record_;
  const std::set<std::string>& wanted_uids_;
  bool was_held_;
  std::vector<std::string> held_;
  std::vector<std::string> problems_;
};

}  // namespace

apply::Withdrawal withdrawal_of(const Record& record, const Ledger& ledger, const work::Owner& owner, bool preserve,
                                const std::set<std::string>& wanted_uids) {
  return {
      .owner = owner,
      .keep =
          [&, preserve](const Json& live) {
            return preserve || record.says(&Tracked::keep, live) || contents_of(live, ledger, record).kept;
          },
      .still_wanted =
          [&](const Json& live) {
            return record.says(&Tracked::read_only, live) || wanted_uids.contains(std::string(kube::uid_of(live)));
          },
      .another_work_waits =
          [&](const Json& live) { return ledger.another_work_waits(live, record) || ledger.holder_of(live, record); },
      .may_delete = [](const Json&) { return true; }};
}

kube::Task<bool> retire(Pass& pass) {
  // A site's overrides may have added `keep` or `ReadOnly`.
  for (const auto& manifest : pass.manifests) {
    if (Tracked* object = pass.record->find(pack(manifest.key))) object->list_with(manifest.controls);
  }
  const std::set<std::string> none;
  Retirement retirement(pass, none);
  co_return co_await retirement.run(true);
}

kube::Task<> prune(Pass& pass, const std::set<std::string>& wanted_uids) {
  Retirement retirement(pass, wanted_uids);
  co_await retirement.run(false);
}

}  // namespace agent
