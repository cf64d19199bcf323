#include "apply/updater.hpp"

#include <algorithm>

#include "apply/managed_fields.hpp"
#include "apply/refusal.hpp"
#include "apply/update.hpp"

namespace apply {
namespace {

using base::Json;
using base::Task;

bool has_mutation(const Mutations& some, const Addition& addition) {
  return std::ranges::count(some, addition.mutation) > 0;
}

}  // namespace

Updater::Updater(const ObjectClient& client, const Json& desired, const Json& live, const FieldRules& rules,
                 History history, Mutations remembered)
    : client_(client),
      desired_(desired),
      live_(live),
      rules_(rules),
      history_(history),
      // An apply does not withdraw what was written in another way.
      by_apply_(rules.shared && !(rules.hub_changed && has_our_updates(live))),
      mutations_(std::move(remembered)),
      comparison_(compare(desired, live, rules, mutations_)) {}

Task<Updated> Updater::run() {
  const bool has_rewrites = std::ranges::count(comparison_.additions, Origin::rewrite, &Addition::origin) > 0;
  const bool is_puzzling = comparison_.unexplained && (history_ == History::none || history_ == History::same_manifest);
  if (has_rewrites || is_puzzling) co_await relearn_mutations();
  if (std::ranges::any_of(comparison_.additions, &Addition::may_recur)) co_await find_recurring();

  Updated updated{.mutations = mutations_};
  const ObjectClient first_client = is_surely_needed() ? client_ : client_.in_dry_run();
  updated.written = co_await send_first_accepted(first_client);
  updated.stuck = stuck_;
  if (updated.written.object.is_null()) co_return updated;
  updated.unneeded = first_client.is_dry_run() && is_unchanged(updated.written.object);
  if (updated.unneeded || client_.is_dry_run()) co_return updated;

  if (first_client.is_dry_run()) updated.written = co_await send(client_, accepted_);
  if (rules_.shared && !accepted_.by_apply && !updated.written.object.is_null()) {
    Written passed = co_await client_.pass_fields_to_apply(updated.written.object);
    if (!passed.object.is_null()) updated.written.object = std::move(passed.object);
  }
  co_return updated;
}

// A value that admission no longer puts in place of the hub's must not be kept from memory.
Task<> Updater::relearn_mutations() {
  const Json created = co_await client_.as_if_created();
  confirmed_ = mutations_;
  if (!created.is_null()) {
    const Comparison admitted = compare(desired_, created, rules_, {});
    confirmed_ = admitted.mutations;
    for (const Addition& each : admitted.additions) confirmed_.push_back(each.mutation);
  }
  mutations_.insert(mutations_.end(), confirmed_.begin(), confirmed_.end());
  std::ranges::sort(mutations_);
  comparison_ = compare(desired_, live_, rules_, mutations_);
}

Task<> Updater::find_recurring() {
  const ObjectClient rehearsal = client_.in_dry_run();
  const Attempt bare = attempt(Keep::nothing, by_apply_);
  Written answer;
  try {
    answer = co_await send(rehearsal, bare);
  } catch (const base::Error& error) {
    if (!kube::is_refusal(error)) throw;
  }
  if (answer.object.is_null()) co_return;
  const Comparison lost = compare(answer.object, live_, rules_, mutations_);
  for (const Addition& each : comparison_.additions) {
    if (each.may_recur && std::ranges::count(lost.additions, each.mutation, &Addition::mutation) == 0)
      recurring_.push_back(each.mutation);
  }
}

// If not, a dry run comes first: even a write that changes nothing can make admission stamp and roll a workload.
bool Updater::is_surely_needed() const {
  if (history_ == History::others_object) return true;
  if (!rules_.last_stated.is_null() && rules_.last_stated != rules_.now_stated) return true;
  if (history_ == History::same_manifest) return comparison_.overwritten;
  return history_ == History::other_manifest && comparison_.differs;
}

bool Updater::is_unchanged(const Json& rehearsed) const {
  if (content_of(rehearsed) == content_of(live_)) return true;
  return !is_surely_needed() && compare(desired_, rehearsed, rules_, mutations_).fingerprint == comparison_.fingerprint;
}

Updater::Attempt Updater::attempt(Keep keep, bool by_apply) const {
  Json body = with_additions(desired_, comparison_, [&](const Addition& each) {
    // What an apply leaves alone is not sent, or it would become ours.
    if (by_apply && !each.lost_by_apply) return false;
    if (keep == Keep::everything || each.origin == Origin::controller) return true;
    if (each.origin == Origin::others) return rules_.shared && !each.lost_by_apply;
    if (keep == Keep::nothing) return false;
    return each.origin == Origin::rewrite ? has_mutation(confirmed_, each) : !has_mutation(recurring_, each);
  });
  if (!by_apply) {
    body = merged_with_live(body, live_);
    // Where status is no subresource, a replacement writes it too.
    if (const Json* status = base::find(live_, {"status"}); status && !base::find(body, {"status"}))
      base::ensure(body, {"status"}) = *status;
  }
  record_stated(body, rules_);
  // The write must land on the very object that was judged, whatever a script made of this field.
  base::ensure(body, {"metadata", "resourceVersion"}) = kube::version_of(live_);
  return {std::move(body), by_apply};
}

Task<Written> Updater::send(const ObjectClient& client, const Attempt& attempt) const {
  return attempt.by_apply ? client.apply(attempt.body, true) : client.replace(attempt.body);
}

Task<Written> Updater::send_first_accepted(const ObjectClient& client) {
  const Attempt usual = accepted_ = attempt(Keep::admissions, by_apply_);
  std::exception_ptr first_refusal;
  bool immutable = false;
  try {
    co_return co_await send(client, usual);
  } catch (const base::Error& error) {
    immutable = is_immutable_change(error.what());
    if (!kube::is_refusal(error) || (!kube::is_invalid(error) && !immutable)) throw;
    first_refusal = std::current_exception();
  }
  // What the server added for the old manifest may not fit the new one, and what others added may be there to stay.
  for (const Keep keep : {Keep::nothing, Keep::everything}) {
    accepted_ = attempt(keep, false);
    if ((keep == Keep::everything && !immutable) || (!usual.by_apply && accepted_.body == usual.body)) continue;
    try {
      Written written = co_await send(client, accepted_);
      stuck_ = keep == Keep::everything && !rules_.shared;
      co_return written;
    } catch (const base::Error& error) {
      if (!kube::is_refusal(error)) throw;
    }
  }
  std::rethrow_exception(first_refusal);
}

}  // namespace apply
