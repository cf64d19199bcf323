#include "cluster/secret_reporter.hpp"

#include "base/error.hpp"
#include "cluster/system_objects.hpp"
#include "kube/object.hpp"
#include "kube/retry.hpp"
#include "kube/watch.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace cluster {
namespace {

constexpr std::string_view kTokenType = "kubernetes.io/service-account-token";

base::Json administrator_role(const std::string& account) {
  const base::Array all{"*"};
  return role("", "karmada-controller-manager:" + account,
              {base::Object{{"apiGroups", all}, {"resources", all}, {"verbs", all}},
               base::Object{{"nonResourceURLs", all}, {"verbs", base::Array{"get"}}}});
}

base::Array owned_by(const base::Json& cluster) {
  return base::Array(1, base::Object{{"apiVersion", work::kClusterApiVersion},
                                     {"kind", "Cluster"},
                                     {"name", kube::name_of(cluster)},
                                     {"uid", kube::uid_of(cluster)},
                                     {"controller", true},
                                     {"blockOwnerDeletion", true}});
}

bool holds_all_of(const base::Json& secret, const base::Json& data) {
  return std::ranges::all_of(
      base::fields(data), [&](const auto& field) { return base::at(secret, {"data", field.key()}) == field.value(); });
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
  changed_.set();
}

base::Task<> SecretReporter::run(Registered registered) {
  if (reports_.empty()) co_return;
  // What keeps failing while the hub answers needs a person, and must not load the hub meanwhile.
  kube::Retry retry("reporting credentials to the hub", {.longest = std::chrono::minutes(5)}, hub_, &member_);
  std::optional<kube::Watch> watch;
  for (;;) {
    try {
      if (!watch) {
        co_await make_accounts();
        watch.emplace(member_,
                      kube::Selection{.path = kube::api_path("v1", "secrets", membership_.ns),
                                      .fields = fmt::format("type={}", kTokenType)},
                      kube::WatchHandlers{.changed = [this](kube::Change, const base::Json&) { changed_.set(); },
                                          .list_finished = [this] { changed_.set(); }});
      }
      co_await report_all(registered.id);
      retry.succeeded();
      co_await changed_.wait();
      continue;
    } catch (const std::exception& error) {
      retry.failed(error);
    }
    co_await retry.pause();
  }
}

// Only at start: an account or a right that is taken away while we run was taken on purpose.
base::Task<> SecretReporter::make_accounts() {
  co_await ensure_object(member_, system_object("v1", "Namespace", "", membership_.ns));
  for (const Report& each : reports_) {
    co_await ensure_object(member_, system_object("v1", "ServiceAccount", membership_.ns, each.account));
    if (!each.administers) continue;
    const base::Json rights = administrator_role(each.account);
    const base::Json binding =
        binding_of(rights, {{"kind", "ServiceAccount"}, {"namespace", membership_.ns}, {"name", each.account}});
    co_await ensure_object(member_, rights);
    co_await ensure_object(member_, binding);
  }
}

base::Task<> SecretReporter::report_all(std::string cluster_id) {
  const auto deadline = base::Clock::now() + std::chrono::seconds(30);
  for (;;) {
    std::string awaited;
    for (Report& each : reports_) {
      const base::Json secret = co_await token_secret(each.account);
      if (secret.is_null()) continue;
      if (base::text(secret, {"data", "token"}).empty()) {
        awaited = each.account;
        continue;
      }
      base::Json data = base::Object{{"token", base::text(secret, {"data", "token"})}};
      const auto authority = base::text(secret, {"data", "ca.crt"});
      if (each.administers && !authority.empty()) base::ensure(data, {"caBundle"}) = authority;
      if (each.delivered == base::hash_json(data)) continue;
      co_await deliver(each.hub_secret, data, cluster_id);
      each.delivered = base::hash_json(data);
    }
    if (awaited.empty()) co_return;
    const bool changed = co_await changed_.wait_for(std::chrono::ceil<base::Duration>(deadline - base::Clock::now()));
    if (!changed)
      base::fail("the member's token controller has put no token into Secret {}/{}", membership_.ns, awaited);
  }
}

// Deleting the Secret is how a token is replaced, so the Secret is recreated. Null once its account is gone.
base::Task<base::Json> SecretReporter::token_secret(std::string account) {
  const kube::Reply found = co_await member_.get(kube::api_path("v1", "serviceaccounts", membership_.ns, account));
  if (found.not_found()) {
    base::log::warn("a reported ServiceAccount was deleted; restart the agent to recreate it", {{"name", account}});
    co_return nullptr;
  }
  require(found, "read the member's ServiceAccount");
  base::Json secret = kube::new_object("v1", "Secret", membership_.ns, account);
  base::ensure(secret, {"type"}) = kTokenType;
  kube::set_annotation(secret, "kubernetes.io/service-account.name", account);
  co_return co_await ensure_object(member_, secret);
}

base::Task<> SecretReporter::deliver(std::string name, base::Json data, std::string cluster_id) {
  const kube::Reply found = co_await hub_.get(work::cluster_path(membership_.name));
  require(found, "read the Cluster");
  const base::Json cluster = found.json();
  if (base::text(cluster, {"spec", "id"}) != cluster_id) base::fail("the Cluster is no longer this member's");
  if (kube::is_terminating(cluster)) co_return;

  base::Json wanted = system_object("v1", "Secret", membership_.ns, name);
  base::ensure(wanted, {"data"}) = data;
  base::ensure(wanted, {"metadata", "ownerReferences"}) = owned_by(cluster);
  const base::Json secret = co_await ensure_object(hub_, wanted);
  const base::Array& owners = base::items(secret, {"metadata", "ownerReferences"});
  if (holds_all_of(secret, data) && owners == owned_by(cluster)) co_return;
  for (const base::Json& owner : owners) {
    if (base::text(owner, {"kind"}) == "Cluster" && base::text(owner, {"name"}) != membership_.name) {
      base::fail("the hub's Secret {} belongs to Cluster {}", name, base::text(owner, {"name"}));
    }
  }
  const kube::Reply patched = co_await hub_.merge_patch(path_of(wanted), wanted);
  require(patched, "update the hub's Secret " + name);
  base::log::info("updated reported credentials", {{"secret", name}});
}

}  // namespace cluster
