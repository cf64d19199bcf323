#include "cluster/secret_reporter.hpp"

#include "cluster/system_objects.hpp"
#include "kube/error.hpp"
#include "kube/log.hpp"
#include "kube/object.hpp"
#include "kube/watch.hpp"
#include "work/keys.hpp"

namespace cluster {
namespace {

constexpr std::string_view kTokenType = "kubernetes.io/service-account-token";

kube::Json administrator_role(const std::string& account) {
  const kube::Array all{"*"};
  return role("", "karmada-controller-manager:" + account,
              {kube::Object{{"apiGroups", all}, {"resources", all}, {"verbs", all}},
               kube::Object{{"nonResourceURLs", all}, {"verbs", kube::Array{"get"}}}});
}

kube::Array owned_by(const kube::Json& cluster) {
  kube::Array owners;
  owners.emplace_back(kube::Object{{"apiVersion", work::kClusterApiVersion},
                                   {"kind", "Cluster"},
                                   {"name", kube::name_of(cluster)},
                                   {"uid", kube::uid_of(cluster)},
                                   {"controller", true},
                                   {"blockOwnerDeletion", true}});
  return owners;
}

bool holds_all_of(const kube::Json& secret, const kube::Json& data) {
  return std::ranges::all_of(
      kube::fields(data), [&](const auto& field) { return kube::at(secret, {"data", field.key()}) == field.value(); });
}

}  // namespace

SecretReporter::SecretReporter(kube::Client& hub, kube::Client& member, Membership membership)
    : hub_(hub), member_(member), membership_(std::move(membership)) {
  const std::string& name = membership_.name;
  if (membership_.report_credentials)
    reports_.push_back({.account = "karmada-" + name, .hub_secret = name, .administers = true});
  if (membership_.report_impersonator)
    reports_.push_back({.account = "karmada-impersonator", .hub_secret = name + "-impersonator"});
}

void SecretReporter::refresh() {
  for (Report& each : reports_) each.delivered.reset();
  changed_.ring();
}

kube::Task<> SecretReporter::run(Registered registered) {
  if (reports_.empty()) co_return;
  kube::log::Trouble trouble("reporting credentials to the hub");
  std::optional<kube::Watch> watch;
  for (unsigned failures = 0;;) {
    try {
      if (!watch) {
        co_await make_accounts();
        watch.emplace(member_,
                      kube::Selection{.path = kube::api_path("v1", "secrets", membership_.space),
                                      .fields = fmt::format("type={}", kTokenType)},
                      kube::WatchHandlers{.changed = [this](kube::Change, const kube::Json&) { changed_.ring(); },
                                          .list_finished = [this] { changed_.ring(); }});
      }
      co_await report_all(registered.id);
      trouble.cleared();
      failures = 0;
      co_await changed_.wait();
      continue;
    } catch (const std::exception& error) {
      if (hub_.link_up() && member_.link_up()) trouble.failed(error.what());
    }
    // What keeps failing while the hub answers needs a person, and must not load the hub meanwhile.
    const kube::Backoff backoff{.longest = std::chrono::minutes(5)};
    co_await (member_.link_up() ? hub_ : member_).pause(backoff.delay(++failures));
  }
}

// Only at start: an account or a right that is taken away while we run was taken on purpose.
kube::Task<> SecretReporter::make_accounts() {
  co_await ensure_object(member_, system_object("v1", "Namespace", "", membership_.space));
  for (const Report& each : reports_) {
    co_await ensure_object(member_, system_object("v1", "ServiceAccount", membership_.space, each.account));
    if (!each.administers) continue;
    const kube::Json rights = administrator_role(each.account);
    const kube::Json binding =
        binding_of(rights, {{"kind", "ServiceAccount"}, {"namespace", membership_.space}, {"name", each.account}});
    co_await ensure_object(member_, rights);
    co_await ensure_object(member_, binding);
  }
}

kube::Task<> SecretReporter::report_all(std::string cluster_id) {
  const auto deadline = kube::Clock::now() + std::chrono::seconds(30);
  for (;;) {
    std::string awaited;
    for (Report& each : reports_) {
      const kube::Json secret = co_await token_secret(each.account);
      if (secret.is_null()) continue;
      if (kube::text(secret, {"data", "token"}).empty()) {
        awaited = each.account;
        continue;
      }
      kube::Json data = kube::Object{{"token", kube::text(secret, {"data", "token"})}};
      const auto authority = kube::text(secret, {"data", "ca.crt"});
      if (each.administers && !authority.empty()) kube::ensure(data, {"caBundle"}) = authority;
      if (each.delivered == kube::hash_json(data)) continue;
      co_await deliver(each.hub_secret, data, cluster_id);
      each.delivered = kube::hash_json(data);
    }
    if (awaited.empty()) co_return;
    const bool changed = co_await changed_.wait_for(std::chrono::ceil<kube::Duration>(deadline - kube::Clock::now()));
    if (!changed)
      kube::fail("the member's token controller has put no token into Secret {}/{}", membership_.space, awaited);
  }
}

// Deleting the Secret is how a token is replaced, so it is made again. Null once its account is gone.
kube::Task<kube::Json> SecretReporter::token_secret(std::string account) {
  const kube::Reply found = co_await member_.get(kube::api_path("v1", "serviceaccounts", membership_.space, account));
  if (found.not_found()) {
    kube::log::warn("a reported ServiceAccount was deleted; a restart makes it again", {{"name", account}});
    co_return nullptr;
  }
  require(found, "read the member's ServiceAccount");
  kube::Json secret = kube::new_object("v1", "Secret", membership_.space, account);
  kube::ensure(secret, {"type"}) = kTokenType;
  kube::set_annotation(secret, "kubernetes.io/service-account.name", account);
  co_return co_await ensure_object(member_, secret);
}

kube::Task<> SecretReporter::deliver(std::string name, kube::Json data, std::string cluster_id) {
  const kube::Reply found = co_await hub_.get(cluster_path(membership_.name));
  require(found, "read the Cluster");
  const kube::Json cluster = found.json();
  if (kube::text(cluster, {"spec", "id"}) != cluster_id) kube::fail("the Cluster is no longer this member's");
  if (kube::is_terminating(cluster)) co_return;

  kube::Json wanted = system_object("v1", "Secret", membership_.space, name);
  kube::ensure(wanted, {"data"}) = data;
  kube::ensure(wanted, {"metadata", "ownerReferences"}) = owned_by(cluster);
  const kube::Json secret = co_await ensure_object(hub_, wanted);
  const kube::Array& owners = kube::items(secret, {"metadata", "ownerReferences"});
  if (holds_all_of(secret, data) && owners == owned_by(cluster)) co_return;
  for (const kube::Json& owner : owners) {
    if (kube::text(owner, {"kind"}) == "Cluster" && kube::text(owner, {"name"}) != membership_.name) {
      kube::fail("the hub's Secret {} belongs to Cluster {}", name, kube::text(owner, {"name"}));
    }
  }
  const kube::Reply patched = co_await hub_.merge_patch(path_of(wanted), wanted);
  require(patched, "update the hub's Secret " + name);
  kube::log::info("updated reported credentials", {{"secret", name}});
}

}  // namespace cluster
