#include "apply/member.hpp"

namespace apply {
namespace {

using kube::Json;

[[noreturn]] void reject(const Member& member, const kube::Resource& resource, const kube::Reply& reply) {
  if (reply.not_found() && !reply.object_missing()) member.discovery.forget(kube::group_part(resource.api_version));
  throw Rejected(reply);
}

}  // namespace

Rejected::Rejected(const kube::Reply& reply)
    : kube::Error(reply.problem()),
      transient(reply.unanswered() || reply.code == 429 || reply.code >= 500),
      retry_after(reply.retry_after) {
  const Json details = reply.missing();
  if (kube::text(details, {"kind"}) == "namespaces") missing_namespace = kube::text(details, {"name"});
}

kube::Task<Json> Member::read(const kube::Resource& resource, const kube::ObjectKey& key) const {
  const kube::Reply reply = co_await client.get(resource.path(key.space, key.name));
  if (reply.object_missing()) co_return nullptr;
  if (!reply.ok()) reject(*this, resource, reply);
  Json live = reply.json();
  if (kube::name_of(live) != key.name) kube::fail("the server's reply is not the object that was asked for");
  co_return live;
}

kube::Task<Json> Member::write(const kube::Resource& resource, kube::Request request) const {
  const bool creates = request.method == "POST" || request.method == "PATCH";
  if (dry_run) request.path += request.path.find('?') == std::string::npos ? "?dryRun=All" : "&dryRun=All";
  // Longer than an admission webhook may take, so that the server's explanation arrives.
  request.timeout = std::chrono::seconds(40);
  const kube::Reply reply = co_await client.send(std::move(request));
  if (reply.conflict() || (!creates && reply.object_missing())) co_return nullptr;
  if (!reply.ok()) reject(*this, resource, reply);
  co_return reply.json();
}

}  // namespace apply
