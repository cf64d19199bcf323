#include "apply/member.hpp"

#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace apply {
namespace {

using base::Json;

[[noreturn]] void reject(const Member& member, const kube::Resource& resource, const kube::Reply& reply) {
  if (reply.not_found() && !reply.object_missing()) member.discovery.forget(kube::group_part(resource.api_version));
  throw reply.error();
}

}  // namespace

base::Task<Member::Located> Member::locate(kube::ObjectKey key) const {
  auto resource = co_await discovery.resolve_in_group(key.group, key.kind);
  if (key.ns.empty()) key.ns = "default";
  if (resource && !resource->namespaced) key.ns.clear();
  std::string outside = resource ? scope.why_outside(key) : "";
  co_return Located{std::move(resource), std::move(key), std::move(outside)};
}

base::Task<Json> Member::read(const kube::Resource& resource, const kube::ObjectKey& key) const {
  const kube::Reply reply = co_await client.get(resource.path(key.ns, key.name));
  if (reply.object_missing()) co_return nullptr;
  if (!reply.ok()) reject(*this, resource, reply);
  Json live = reply.json();
  if (kube::name_of(live) != key.name) base::fail("the server's reply is not the object that was asked for");
  co_return live;
}

base::Task<Written> Member::write(const kube::Resource& resource, kube::Request request) const {
  const bool creates = request.method == "POST" || request.content_type == kube::media::kApplyPatch;
  if (dry_run) request.path += request.path.find('?') == std::string::npos ? "?dryRun=All" : "&dryRun=All";
  // Longer than an admission webhook may take, so that the server's explanation arrives.
  request.timeout = std::chrono::seconds(40);
  kube::Reply reply = co_await client.send(std::move(request));
  if (reply.lost_race() || (!creates && reply.object_missing())) co_return Written();
  if (!reply.ok()) reject(*this, resource, reply);
  Written written{.object = reply.json(), .warnings = std::move(reply.warnings)};
  if (kube::kind_of(written.object).empty()) base::fail("the server's reply is not a Kubernetes object");
  co_return written;
}

base::Task<Written> Member::remove(const kube::Resource& resource, const Json& live) const {
  // Without Background, a Job would leave its Pods behind.
  base::Object options{{"propagationPolicy", "Background"}};
  options["preconditions"] = base::Object{{"uid", kube::uid_of(live)}, {"resourceVersion", kube::version_of(live)}};
  // With a body, the server reads the options of a deletion from there alone, and not from the query.
  if (dry_run) options["dryRun"].emplace_array().emplace_back("All");
  return write(resource, {.method = "DELETE",
                          .path = resource.path(kube::namespace_of(live), kube::name_of(live)),
                          .body = base::to_json(options)});
}

base::Task<Written> Member::detach(const kube::Resource& resource, Json live, bool as_orphan) const {
  const std::string space(kube::annotation(live, work::kWorkNamespace));
  work::unstamp(live);
  if (as_orphan) kube::set_annotation(live, work::kOrphanedFrom, space);
  return write(resource, {.method = "PUT",
                          .path = resource.path(kube::namespace_of(live), kube::name_of(live)),
                          .body = base::to_json(live)});
}

}  // namespace apply
