#include "apply/withdraw.hpp"

#include "apply/secrets.hpp"

namespace apply {
namespace {

using kube::Json;

kube::Request disposal_request(Disposal disposal, const kube::Resource& resource, const Json& live, bool dry_run) {
  kube::Request request{.path = resource.path(kube::namespace_of(live), kube::name_of(live))};
  if (disposal == Disposal::release) {
    Json released = live;
    work::unstamp(released);
    request.method = "PUT";
    request.body = kube::to_json(released);
    return request;
  }
  // Without Background, a Job would leave its Pods behind.
  kube::Object options{{"propagationPolicy", "Background"}};
  options["preconditions"] = kube::Object{{"uid", kube::uid_of(live)}, {"resourceVersion", kube::version_of(live)}};
  // With a body, the server reads the options of a deletion from there alone, and not from the query.
  if (dry_run) options["dryRun"].emplace_array().emplace_back("All");
  request.method = "DELETE";
  request.body = kube::to_json(options);
  return request;
}

}  // namespace

kube::Task<Withdrawn> withdraw(const Member& member, kube::ObjectKey key, const Withdrawal& withdrawal) {
  Withdrawn result;
  result.resource = co_await member.discovery.resolve_in_group(key.group, key.kind);
  if (!result.resource || !result.resource->readable) co_return result;
  const kube::Resource& resource = *result.resource;
  if (key.space.empty()) key.space = "default";

  for (int tries = 0; tries < kTriesInARace; ++tries) {
    result.disposal = Disposal::leave;
    result.live = co_await member.read(resource, key);
    const Json& live = result.live;
    if (live.is_null() || withdrawal.still_wanted(live)) co_return result;
    result.disposal =
        decide_disposal(live, withdrawal.owner, withdrawal.keep(live), withdrawal.another_work_waits(live));
    if (result.disposal == Disposal::leave || result.disposal == Disposal::hand_over) co_return result;
    result.held = result.disposal == Disposal::remove && !withdrawal.may_delete(live);
    if (result.held) co_return result;

    Json answer;
    try {
      answer = co_await member.write(resource, disposal_request(result.disposal, resource, live, member.dry_run));
    } catch (Rejected& rejection) {
      static_cast<kube::Error&>(rejection) = kube::Error(redacted(rejection.what(), live));
      throw;
    }
    if (answer.is_null()) continue;
    if (result.disposal == Disposal::release) result.released = std::move(answer);
    co_return result;
  }
  kube::fail("it keeps changing in the member faster than it can be withdrawn");
}

}  // namespace apply
