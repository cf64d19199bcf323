#include "controller/retirement.hpp"

#include <algorithm>
#include <climits>

#include "controller/contents.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;

constexpr base::Duration kPollFinalizers = std::chrono::seconds(30);

bool is_confirmed(const Json& object) { return kube::annotation(object, work::kConfirmDeletion) == "true"; }

// Once held, a deletion stays held when the window has passed, and also when the store was lost.
bool was_held(Pass& pass) {
  return base::text(status::find_condition(pass.status(), status::kDeleted), {"reason"}) == status::kDeletionHeld;
}

std::string with_finalizers(const Json& live) {
  std::vector<std::string_view> finalizers;
  for (const auto& each : base::items(live, {"metadata", "finalizers"})) finalizers.push_back(base::text(each));
  return fmt::format("{} ({})", kube::ObjectKey::of(live).describe(), fmt::join(finalizers, ", "));
}

class Retirement {
 public:
  Retirement(Pass& pass, const std::set<std::string>& wanted_uids)
      : pass_(pass), shop_(pass.shop), record_(*pass.record), wanted_uids_(wanted_uids), was_held_(was_held(pass)) {}

  // True when all are withdrawn.
  base::Task<bool> run(std::vector<std::string> order) {
    // Another agent, with newer Works than the stored ones, may have written these objects since.
    if (shop_.mode != Mode::online) {
      pass_.waits_for_source = true;
      co_return false;
    }
    bool operator_is_needed = false;
    for (const auto& key : order) {
      const kube::ObjectKey object = unpack(key);
      if (record_.find(key) == nullptr) continue;
      if (operator_is_needed && (!apply::is_custom(object) || record_.find(key)->read_only)) break;
      // Deleting a Namespace or a CRD would take with it the very object that is held or refused.
      const bool is_container = apply::rank(object) <= apply::rank({.kind = "Namespace"});
      if ((is_container || record_.find(key)->read_only) && (!held_.empty() || !problems_.empty())) break;
      co_await withdraw_from(key);
      if (pass_.superseded() || (pass_.failed && !shop_.member.client.link_up())) co_return false;
      operator_is_needed |= apply::is_custom(object) && (!lingering_.empty() || !problems_.empty());
    }
    conclude();
    co_return held_.empty() && problems_.empty() && lingering_.empty();
  }

 private:
  base::Task<> withdraw_from(const std::string& key) {
    if (record_.find(key)->read_only) co_return shop_.cache.untrack(record_, key);
    apply::Withdrawal withdrawal =
        withdrawal_of(record_, shop_.cache, shop_.store, pass_.owner, pass_.preserve, wanted_uids_);
    withdrawal.still_wanted = [this, wanted = withdrawal.still_wanted](const Json& live) {
      return pass_.superseded() || wanted(live);
    };
    withdrawal.may_delete = [this](const Json& live) { return guard_lets_go(pass_, live); };
    pass_.asked_member = true;
    try {
      const apply::Withdrawn result = co_await apply::withdraw(shop_.member, unpack(key), withdrawal);
      if (!pass_.superseded()) note(key, result);
    } catch (const base::Error& error) {
      pass_.fail(error.retry_after());
      problems_.push_back(unpack(key).describe() + ": " + error.what());
    }
  }

  void note(const std::string& key, const apply::Withdrawn& result) {
    const auto live = kube::ObjectKey::of(result.live);
    const bool is_awaited_now = result.lingers && is_awaited(live, record_);
    if (result.held || is_awaited_now) {
      result.held ? held_.push_back(live.describe()) : lingering_.push_back(with_finalizers(result.live));
      // So that a confirmation on the object, or its end, is noticed.
      InventoryEntry& object = *record_.find(key);
      object.reported_version = version_token(result.live);
      object.settled = false;
      if (result.resource->watchable) object.watch = shop_.watches.follow(*result.resource, live, false);
      if (is_awaited_now) pass_.come_back_in(kPollFinalizers);
      if (result.held) return;
    }
    static constexpr std::array kDone{"", "handed over", "released", "deleted"};
    if (result.disposal != apply::Disposal::leave) {
      base::log::info(kDone.at(static_cast<std::size_t>(result.disposal)),
                      {{"work", record_.name}, {"object", live.describe()}});
    }
    if (is_awaited_now) return;
    if (result.disposal == apply::Disposal::release &&
        (record_.says(&InventoryEntry::keep, result.live) || apply::Controls::of(result.live).keep))
      note_kept(live, *result.resource, shop_.cache);
    // It is nobody's until the other Work has written it, which may fail.
    if (result.disposal == apply::Disposal::hand_over) {
      const work::Owner last_holder{.name = record_.name,
                                    .id = std::string(kube::label(result.live, work::kPermanentId))};
      shop_.orphans.add(pack(live), last_holder, true);
      note_kept(live, *result.resource, shop_.cache, &record_);
    }
    shop_.cache.untrack(record_, key);
    shop_.queue_others_wanting(key, record_);
  }

  void conclude() {
    record_.held = !held_.empty();
    record_.awaits_finalizers = !lingering_.empty();
    const bool only_waits = held_.empty() && problems_.empty();
    const auto left = withdrawal_order(record_, record_.terminating).size();
    if (only_waits && left == lingering_.size()) record_.admitted = false;
    if (only_waits && lingering_.empty()) {
      status::remove_condition(pass_.status(), status::kDeleted);
    } else if (only_waits &&
               (!was_held_ || record_.admitted || left == lingering_.size() || is_confirmed(pass_.work))) {
      pass_.set_condition(status::deletion_waits(lingering_));
    } else {
      auto condition = held_.empty() ? status::deletion_refused(problems_) : status::deletion_held(held_);
      if (only_waits) condition = status::deletion_waits(lingering_);
      // A failure to read the object must not lift a hold.
      if (was_held_ && shop_.guard.enabled() && !is_confirmed(pass_.work)) condition.reason = status::kDeletionHeld;
      if (pass_.set_condition(condition)) {
        base::log::warn("not deleted", {{"work", record_.name}, {"cause", condition.message}});
        pass_.raise_on_work(status::kExecution, "DeleteFailed", condition.message);
      }
    }
    if (record_.terminating && !status::find_condition(pass_.status(), status::kDeleted).is_null())
      pass_.set_condition(status::ready({{status::Readiness::State::progressing, "the Work is being deleted"}}));
    pass_.store_status();
  }

  Pass& pass_;
  Workshop& shop_;
  WorkEntry& record_;
  const std::set<std::string>& wanted_uids_;
  bool was_held_;
  std::vector<std::string> held_;
  std::vector<std::string> lingering_;
  std::vector<std::string> problems_;
};

}  // namespace

std::vector<std::string> withdrawal_order(const WorkEntry& record, bool listed_too) {
  std::vector<std::pair<int, std::string>> turns;
  for (const auto& object : record.objects) {
    const kube::ObjectKey key = unpack(object.key);
    int turn = apply::is_custom(key) ? INT_MIN : -apply::rank(key);
    // What is only read stays on record to the last, so that its Namespace is spared.
    if (object.read_only) turn = INT_MAX;
    if (listed_too || !object.listed) turns.emplace_back(turn, object.key);
  }
  std::ranges::sort(turns);
  std::vector<std::string> order(turns.size());
  std::ranges::transform(turns, order.begin(), &std::pair<int, std::string>::second);
  return order;
}

bool is_awaited(const kube::ObjectKey& key, const WorkEntry& record) {
  return apply::is_custom(key) && std::ranges::any_of(record.objects, [](const InventoryEntry& each) {
           return !each.read_only && !apply::is_custom(unpack(each.key));
         });
}

bool guard_lets_go(Pass& pass, const Json& live) {
  Workshop& shop = pass.shop;
  WorkEntry& record = *pass.record;
  if (pass.superseded()) return false;
  if (!shop.guard.enabled() || is_confirmed(pass.work) || is_confirmed(live)) return true;
  if (const auto other = contents_of(live, shop.cache, record).other_work; !other.empty()) {
    base::fail(
        "the deletion guard waits, since that would also delete objects of Work {}; to go ahead, annotate this Work "
        "or the object with {}=true",
        other, work::kConfirmDeletion);
  }
  if (record.admitted) return true;
  pass.guard_holds = pass.guard_holds || was_held(pass) || !shop.guard_admits();
  if (pass.guard_holds) return false;
  record.admitted = true;
  shop.cache.save(record);
  shop.store.commit();
  return true;
}

apply::Withdrawal withdrawal_of(const WorkEntry& record, const WorkCache& cache, store::Store& store,
                                const work::Owner& owner, bool preserve, const std::set<std::string>& wanted_uids) {
  return {.owner = owner,
          .keep =
              [&, preserve](const Json& live) {
                return preserve || record.says(&InventoryEntry::keep, live) || contents_of(live, cache, record).kept;
              },
          .still_wanted =
              [&](const Json& live) {
                return record.says(&InventoryEntry::read_only, live) ||
                       wanted_uids.contains(std::string(kube::uid_of(live)));
              },
          .another_work_waits =
              [&](const Json& live) { return cache.another_work_waits(live, record) || cache.holder_of(live, record); },
          .may_delete = [](const Json&) { return true; },
          .handed_over_by =
              [&](const Json& live) { return Orphans::handed_over_by(store, pack(kube::ObjectKey::of(live))); }};
}

base::Task<bool> retire(Pass& pass) {
  // A site's overrides may have added `keep` or `ReadOnly`.
  for (const auto& manifest : pass.manifests) {
    if (InventoryEntry* object = pass.record->find(pack(manifest.key))) object->list_with(manifest.controls);
  }
  const std::set<std::string> none;
  Retirement retirement(pass, none);
  co_return co_await retirement.run(withdrawal_order(*pass.record, true));
}

base::Task<bool> prune(Pass& pass, const std::set<std::string>& wanted_uids, std::set<std::string> only) {
  auto order = withdrawal_order(*pass.record, false);
  if (!only.empty()) std::erase_if(order, [&](const std::string& key) { return !only.contains(key); });
  Retirement retirement(pass, wanted_uids);
  co_return co_await retirement.run(std::move(order));
}

}  // namespace controller
