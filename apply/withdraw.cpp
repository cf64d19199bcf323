#include "apply/withdraw.hpp"

#include "apply/secrets.hpp"

namespace apply {
namespace {

using base::Json;

base::Task<Written> release(const Member& member, const kube::Resource& resource, Json live) {
  work::unstamp(live);
  return member.write(resource, {.method = "PUT",
                                 .path = resource.path(kube::namespace_of(live), kube::name_of(live)),
                                 .body = base::to_json(live)});
}

}  // namespace

base::Task<Withdrawn> withdraw(const Member& member, kube::ObjectKey key, const Withdrawal& withdrawal) {
  Withdrawn result;
  result.resource = co_await member.discovery.resolve_in_group(key.group, key.kind);
  if (!result.resource || !result.resource->readable) co_return result;
  const kube::Resource& resource = *result.resource;
  if (key.ns.empty()) key.ns = "default";

  for (int tries = 0; tries < kTriesInARace; ++tries) {
    result.disposal = Disposal::leave;
    result.lingers = false;
    result.live = co_await member.read(resource, key);
    const Json& live = result.live;
    if (live.is_null() || withdrawal.still_wanted(live)) co_return result;
    // Until it has written an object that was handed over, the Work answers for it under the id of the last holder.
    const work::Owner last_holder{.id = withdrawal.handed_over_by(live)};
    result.disposal = decide_disposal(live, carries_id(live, last_holder) ? last_holder : withdrawal.owner,
                                      withdrawal.keep(live), withdrawal.another_work_waits(live));
    result.lingers = result.disposal == Disposal::leave && carries_id(live, withdrawal.owner);
    if (result.disposal == Disposal::leave || result.disposal == Disposal::hand_over) co_return result;
    result.held = result.disposal == Disposal::remove && !withdrawal.may_delete(live);
    if (result.held) co_return result;

    Written answer;
    try {
      auto write =
          result.disposal == Disposal::release ? release(member, resource, live) : member.remove(resource, live);
      answer = co_await std::move(write);
    } catch (const base::Error& error) {
      throw base::Error(redacted(error.what(), live), error);
    }
    if (answer.object.is_null()) continue;
    result.lingers = result.disposal == Disposal::remove && kube::is_terminating(answer.object);
    if (result.disposal == Disposal::release) result.released = std::move(answer.object);
    co_return result;
  }
  base::fail("it keeps changing in the member faster than it can be withdrawn");
}

}  // namespace apply
