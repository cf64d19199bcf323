#include "cluster/registration.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cluster/system_objects.hpp"
#include "kube/list.hpp"
#include "kube/object.hpp"
#include "net/proxy.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace cluster {
namespace {

using base::Json;

Registered registered_as(const Json& cluster, std::string id) {
  return {.id = std::move(id),
          .uid = std::string(kube::uid_of(cluster)),
          .generation = base::integer(cluster, {"metadata", "generation"}),
          .is_claimed = !base::text(cluster, {"spec", "id"}).empty()};
}

base::Task<> require_unused_id(kube::Client& hub, std::string name, std::string id) {
  std::string holder;
  const std::function<void(const Json&)> look = [&](const Json& each) {
    if (base::text(each, {"spec", "id"}) == id && kube::name_of(each) != name) holder = kube::name_of(each);
  };
  const kube::Selection clusters{.path = work::cluster_path()};
  const kube::Reply listed = co_await kube::list(hub, clusters, look);
  require(listed, "list the hub's Clusters");
  if (holder.empty()) co_return;
  throw IdentityTaken(fmt::format(
      "this member's cluster ID {} has been registered under the name {}. Use that name, or remove that Cluster from "
      "the hub",
      id, holder));
}

// The cluster's Lease needs this namespace too, but a hub may well keep the right to make it to itself.
base::Task<> offer_namespace(kube::Client& hub, std::string ns) {
  try {
    co_await ensure_object(hub, system_object("v1", "Namespace", "", ns));
  } catch (const base::Error& error) {
    base::log::warn("the hub may lack a namespace", {{"cause", error.what()}});
  }
}

// A plain hub lets no member say where it is, since policies select by that.
Membership without_place(Membership membership) {
  membership.provider = membership.region = "";
  membership.zones.clear();
  return membership;
}

base::Task<kube::Reply> create_cluster(kube::Client& hub, Membership membership, std::string id) {
  const Json blank = kube::new_object(work::kClusterApiVersion, "Cluster", "", membership.name);
  const Json placed = with_our_spec(blank, membership, id);
  const Json unplaced = with_our_spec(blank, without_place(membership), id);
  const kube::Reply first = co_await hub.post(work::cluster_path(), placed);
  if (!first.forbidden() || unplaced == placed) co_return first;
  const kube::Reply second = co_await hub.post(work::cluster_path(), unplaced);
  if (second.ok()) {
    base::log::warn("the Cluster lacks the configured provider, region and zones: edit it on the hub",
                    {{"cluster", membership.name}, {"cause", first.problem()}});
  }
  co_return second;
}

// `karmadactl register` grants no update of the Cluster, only of its status. Karmada takes the spec from that too,
// where a CRD does not, so only the reply tells whether the change was made. Gives the Cluster as it is now.
base::Task<Json> update_spec(kube::Client& hub, Json cluster, Membership membership, std::string id) {
  const std::string path = work::cluster_path(membership.name);
  const bool claims = base::text(cluster, {"spec", "id"}).empty();
  const Json wanted = with_our_spec(cluster, membership, id);
  const Json unplaced = with_our_spec(cluster, without_place(membership), id);
  kube::Reply reply = co_await hub.put(path, wanted);
  const std::string cause = reply.ok() ? "the hub changed it back" : reply.problem();
  const bool lacks_right = reply.code == 403 && cause.find("cannot update resource") != std::string::npos;
  if (lacks_right) {
    reply = co_await hub.put(path + "/status", wanted);
  } else if (claims && reply.forbidden() && unplaced != wanted) {
    reply = co_await hub.put(path, unplaced);
  }
  // Until a claim that the hub could take has been taken, another member may make its own.
  if (reply.unanswered() || reply.lost_race() || reply.code == 429 || (claims && !lacks_right))
    require(reply, claims ? "claim the Cluster" : "update the Cluster");
  if (reply.ok()) cluster = reply.json();
  if (with_our_spec(cluster, membership, id) == cluster) {
    base::log::info(claims ? "claimed the Cluster" : "updated the Cluster's spec", {{"cluster", membership.name}});
  } else {
    base::log::warn("the Cluster's spec differs from the configuration: edit it on the hub",
                    {{"cluster", membership.name}, {"id", id}, {"cause", cause}});
  }
  co_return cluster;
}

}  // namespace

base::Task<std::string> cluster_id(kube::Client& member) {
  const kube::Reply reply = co_await member.get(kube::api_path("v1", "namespaces", "", "kube-system"));
  require(reply, "read the member's cluster ID");
  std::string id(kube::uid_of(reply.json()));
  if (id.empty()) base::fail("the member's Namespace kube-system has no UID");
  co_return id;
}

std::string why_not_ours(const Json& cluster, std::string_view id) {
  const auto name = kube::name_of(cluster);
  const auto theirs = base::text(cluster, {"spec", "id"});
  if (theirs == id) return {};
  if (kube::annotation(cluster, work::kFormerId) == id)
    return fmt::format("this member has been replaced or retired as the cluster {}, and another member may have it",
                       name);
  if (theirs.empty() && base::text(cluster, {"spec", "syncMode"}) != "Push") return {};
  return fmt::format(
      "the cluster name {} has been registered by another member: its Cluster has {}, and this member's ID is {}. "
      "Choose another name, or run deploy/hub/replace-member if this member is to take its place",
      name, theirs.empty() ? "the sync mode Push" : fmt::format("the ID {}", base::shortened(theirs, 100)), id);
}

Json with_our_spec(Json cluster, const Membership& membership, std::string_view id) {
  Json& spec = base::ensure(cluster, {"spec"});
  const auto set = [&spec](std::string_view key, const Json& value, bool wanted) {
    if (wanted) base::ensure(spec, {key}) = value;
  };
  // Only on a difference, since the hub may spell an empty value either way.
  const auto set_or_clear = [&](std::string_view key, std::string_view value) {
    if (base::text(spec, {key}) == value) return;
    base::erase(spec, {key});
    set(key, Json(value), !value.empty());
  };
  const auto reference = [&](const std::string& name) {
    return base::Object{{"namespace", membership.ns}, {"name", name}};
  };
  set_or_clear("syncMode", "Pull");
  set_or_clear("id", id);
  // Every other member may list this Cluster.
  set_or_clear("apiEndpoint", net::without_credentials(membership.api_endpoint));
  set_or_clear("proxyURL", net::without_credentials(membership.proxy_url));
  set("insecureSkipTLSVerification", membership.skip_verification,
      base::flag(spec, {"insecureSkipTLSVerification"}) != membership.skip_verification);
  set("provider", Json(membership.provider), !membership.provider.empty());
  set("region", Json(membership.region), !membership.region.empty());
  set("zones", base::Array(membership.zones.begin(), membership.zones.end()), !membership.zones.empty());
  set("secretRef", reference(membership.name), membership.report_credentials);
  set("impersonatorSecretRef", reference(membership.name + "-impersonator"), membership.report_impersonator);
  return cluster;
}

base::Task<Registered> register_cluster(kube::Client& hub, kube::Client& member, Membership membership) {
  const std::string id = co_await cluster_id(member);
  kube::Reply reply = co_await hub.get(work::cluster_path(membership.name));
  if (reply.not_found()) {
    co_await require_unused_id(hub, membership.name, id);
    co_await offer_namespace(hub, membership.ns);
    reply = co_await create_cluster(hub, membership, id);
    if (!reply.lost_race()) {
      require(reply, "create the Cluster");
      base::log::info("registered the cluster", {{"cluster", membership.name}, {"id", id}});
      co_return registered_as(reply.json(), id);
    }
    reply = co_await hub.get(work::cluster_path(membership.name));
  }
  require(reply, "read the Cluster");
  Json cluster = reply.json();
  if (kube::name_of(cluster) != membership.name) base::fail("the hub answered with something other than the Cluster");
  if (const std::string why = why_not_ours(cluster, id); !why.empty()) throw IdentityTaken(why);
  if (base::text(cluster, {"spec", "id"}).empty()) co_await require_unused_id(hub, membership.name, id);
  if (with_our_spec(cluster, membership, id) != cluster && !kube::is_terminating(cluster))
    cluster = co_await update_spec(hub, cluster, membership, id);
  co_return registered_as(cluster, id);
}

}  // namespace cluster
