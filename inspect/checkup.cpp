#include "inspect/checkup.hpp"

#include <unistd.h>

#include <cstring>
#include <set>

#include "agent/interpreters.hpp"
#include "cluster/registration.hpp"
#include "inspect/rights.hpp"
#include "inspect/snapshot.hpp"
#include "source/folder_source.hpp"
#include "work/names.hpp"

namespace inspect {
namespace {

namespace fs = std::filesystem;
using Level = Finding::Level;

constexpr std::uintmax_t kRoomForTheStore = 16 << 20;

Finding connection_finding(const Link& link) {
  const std::string subject = link.name + " connection";
  const std::string key = link.name == "hub" ? "hub.kubeconfig" : "cluster.kubeconfig";
  switch (link.fault) {
    case Link::Fault::kubeconfig:
      return {Level::problem, subject, link.cause, "point " + key + " at a readable kubeconfig"};
    case Link::Fault::unreachable:
      return {Level::problem, subject, link.url() + ": " + link.cause,
              "check the network, and the server, authority and proxy in " + key};
    case Link::Fault::credentials:
      return {Level::problem, subject, link.url() + " refuses the credentials: " + link.cause, "renew those in " + key};
    default:
      return {Level::ok, subject, link.url()};
  }
}

Finding state_directory_finding(const config::Settings& settings, const Snapshot& snapshot) {
  const fs::path& directory = settings.state_directory;
  const std::string subject = "state directory";
  if (directory.empty()) {
    return {Level::warning, subject, "none is set, so after a restart nothing is repaired until the source answers",
            "set stateDirectory"};
  }
  std::error_code error;
  fs::path nearest = fs::absolute(directory);
  while (!fs::exists(nearest, error) && nearest.has_relative_path()) nearest = nearest.parent_path();
  const auto problem = [&](std::string_view cause, std::string remedy) {
    return Finding{Level::problem, subject, fmt::format("{}: {}", nearest.string(), cause), std::move(remedy)};
  };
  if (!fs::is_directory(nearest, error)) return problem("not a directory", "set stateDirectory to one");
  if (access(nearest.c_str(), W_OK | X_OK) != 0)
    return problem(std::strerror(errno), "make it writable, or run this check as the agent's user");
  if (fs::space(nearest, error).available < kRoomForTheStore) return problem("less than 16 MiB is free", "make room");
  if (snapshot.lacks_key) {
    return {Level::problem, subject, snapshot.store_problem,
            "point stateKeyFile at the store's key; `openssl rand -hex 32` makes one for a new or plain store"};
  }
  if (!fs::exists(store::file_in(directory), error)) return {Level::ok, subject, directory.string() + ", no store yet"};
  if (!snapshot.store_problem.empty()) {
    return problem("the store cannot be read: " + snapshot.store_problem,
                   "stop the agent, remove the store and start it again");
  }
  if (snapshot.store.encrypted()) return {Level::ok, subject, directory.string() + ", encrypted"};
  if (settings.state_key_file.empty()) return {Level::ok, subject, directory.string()};
  return {Level::warning, subject, directory.string() + " is not encrypted yet", "restart the agent with stateKeyFile"};
}

class Checkup {
 public:
  explicit Checkup(const config::Settings& settings)
      : settings_(settings), links_(settings), snapshot_(settings, links_) {}

  std::vector<Finding> run() {
    findings_.push_back({Level::ok, "configuration", settings_.file.empty() ? "flags only" : settings_.file.string()});
    check_folders();
    check_scope();
    if (!settings_.trusts_hub()) check_trust();
    check_server(links_.member, member_rights(settings_), "renew it where the member's kubeconfig comes from");
    if (links_.member.up()) check_rights_on_delivered_kinds();
    if (links_.hub) {
      check_server(*links_.hub, hub_rights(settings_),
                   "run worksync join again, or turn on certificate rotation while it is valid");
    }
    if (links_.hub && links_.hub->up() && links_.member.up()) check_identity(*links_.hub);
    findings_.push_back(state_directory_finding(settings_, snapshot_));
    return std::move(findings_);
  }

 private:
  void check_folders() {
    check_folder("directory", settings_.directory, [this](const auto& read) {
      source::works_in(read, agent::own_cluster(settings_), agent::render_options(settings_));
    });
    check_folder("overrides", settings_.overrides,
                 [this](const auto& read) { policy::SiteOverrides::from(read, agent::own_cluster(settings_)); });
    check_folder("customizations", settings_.customizations, [](const auto& read) { agent::customizations_in(read); });
  }

  void check_folder(const std::string& key, const fs::path& folder,
                    const std::function<void(const policy::FolderRead&)>& digest) {
    try {
      if (folder.empty() || (key != "directory" && policy::is_there_but_unused(folder))) return;
      digest(policy::read_folder(folder));
      findings_.push_back({Level::ok, key, folder.string()});
    } catch (const base::Error& error) {
      findings_.push_back({Level::problem, key, error.what(), "fix it; its last good content stays in force"});
    }
  }

  void check_server(Link& link, const std::vector<Right>& rights, const std::string& how_to_renew) {
    findings_.push_back(connection_finding(link));
    if (link.client) check_certificates(link, how_to_renew);
    if (!link.up()) return;
    for (const auto& right : rights) findings_.push_back(ask_for(link, right));
  }

  // A member that was rebuilt has a new ID, and the agent will not start under its old name.
  void check_identity(Link& hub) {
    const std::string subject = "cluster ID";
    try {
      const std::string id = base::run(cluster::cluster_id(*links_.member.client));
      const kube::Reply reply = base::run(hub.client->get(work::cluster_path(settings_.cluster.name)));
      if (reply.not_found()) return findings_.push_back({Level::ok, subject, id + ", not registered yet"});
      const std::string why = cluster::why_not_ours(reply.json(), id);
      const bool is_claimed = !base::text(reply.json(), {"spec", "id"}).empty();
      if (why.empty()) return findings_.push_back({Level::ok, subject, is_claimed ? id : id + ", not registered yet"});
      findings_.push_back({Level::problem, subject, why,
                           "if the member was rebuilt, replace the site's box on the hub, or remove that Cluster; else "
                           "check cluster.name and cluster.kubeconfig"});
    } catch (const base::Error& error) {
      findings_.push_back({Level::warning, subject, fmt::format("cannot compare it with the hub's: {}", error.what()),
                           "let the agent read the Namespace kube-system and its Cluster"});
    }
  }

  void check_certificates(Link& link, const std::string& how_to_renew) {
    const kube::Endpoint& endpoint = link.client->endpoint();
    const std::string subject = link.name + " certificate";
    try {
      if (!endpoint.authority_pem.empty()) {
        // A bundle keeps old authorities beside the one in use.
        const auto newest =
            std::ranges::max(kube::read_certificates(endpoint.authority_pem), {}, &kube::Certificate::not_after);
        findings_.push_back(judge_certificate(link.name + " authority", newest, base::wall_now(),
                                              "put the server's new authority into the kubeconfig"));
      }
      if (!endpoint.credentials) return;
      const std::string pem = base::run(endpoint.credentials->current())->certificate_pem;
      if (!pem.empty())
        findings_.push_back(judge_certificate(subject, kube::read_chain(pem), base::wall_now(), how_to_renew));
    } catch (const base::Error& error) {
      findings_.push_back({Level::problem, subject, error.what(), "fix the kubeconfig"});
    }
  }

  static Finding ask_for(Link& link, const Right& right) {
    const std::string subject = link.name + " right";
    std::vector<std::string> denied;
    for (const auto& verb : right.verbs) {
      const kube::Reply reply = base::run(
          link.client->post(kube::api_path("authorization.k8s.io/v1", "selfsubjectaccessreviews"), right.review(verb)));
      try {
        if (!base::flag(reply.json(), {"status", "allowed"})) denied.push_back(verb);
      } catch (const base::Error& error) {
        return {Level::problem, subject, fmt::format("cannot ask to {}: {}", right.describe(right.verbs), error.what()),
                "allow the agent's user to create selfsubjectaccessreviews"};
      }
    }
    if (denied.empty()) return {Level::ok, subject, "may " + right.describe(right.verbs)};
    const std::string remedy = link.name == "hub" ? "check cluster.name, or grant it to the agent's user on the hub"
                                                  : "grant it to the agent's user in the member";
    const std::string detail = "may not " + right.describe(denied);
    if (right.otherwise.empty()) return {Level::problem, subject, detail, remedy};
    return {Level::warning, subject, fmt::format("{}, so {}", detail, right.otherwise), remedy};
  }

  // With less than cluster-admin, what counts is each kind that the Works hold today.
  void check_rights_on_delivered_kinds() {
    if (may_manage_all_in_scope()) return;
    try {
      snapshot_.refresh();
    } catch (const base::Error&) {
      // The source has a line of its own, and the stored Works still say something.
    }
    kube::Discovery discovery(*links_.member.client);
    const kube::Scope& scope = settings_.scope;
    std::set<std::tuple<std::string, std::string, std::string>> asked;
    for (const auto& record : snapshot_.sorted()) {
      for (const auto& object : record->objects) {
        kube::ObjectKey key = plan::unpack(object.key);
        if (key.ns.empty()) key.ns = "default";
        if (object.read_only || !asked.emplace(key.group, key.kind, scope.has_every_namespace() ? "" : key.ns).second)
          continue;
        try {
          const auto resource = base::run(discovery.resolve_in_group(key.group, key.kind));
          if (resource && !resource->namespaced) key.ns.clear();
          if (!resource || !scope.why_outside(key).empty()) continue;
          findings_.push_back(ask_for(
              links_.member, right_to_manage(key.group, resource->plural, scope.has_every_namespace() ? "" : key.ns)));
        } catch (const base::Error& error) {
          findings_.push_back(
              {Level::problem, "member right", error.what(), "check the server of the kind " + key.kind});
        }
      }
    }
  }

  bool may_manage_all_in_scope() {
    const kube::Scope& scope = settings_.scope;
    std::set<std::string> namespaces;
    for (const auto& name : scope.namespaces.value_or(std::vector<std::string>()))
      namespaces.insert(name.find('*') == std::string::npos ? name : "");
    if (!scope.is_set()) namespaces.insert("");
    bool may = namespaces.contains("") || !scope.cluster_kinds;
    for (const auto& ns : namespaces) {
      Right everything = right_to_manage("*", "*", ns);
      everything.otherwise = "a Work with a new kind may fail";
      may &= findings_.emplace_back(ask_for(links_.member, everything)).level != Level::warning;
    }
    return may;
  }

  void check_trust() {
    findings_.push_back({Level::ok, "trusted keys", fmt::format("{} read", snapshot_.cache.trust.keys.size())});
    for (const std::string& account : {"karmada-" + settings_.cluster.name, std::string("karmada-impersonator")}) {
      const std::string path = kube::api_path("v1", "serviceaccounts", settings_.cluster.ns, account);
      if (!links_.member.up() || !base::run(links_.member.client->get(path)).ok()) continue;
      findings_.push_back({Level::problem, "trusted keys",
                           "the hub may still hold a token of ServiceAccount " + account + ", which needs no signature",
                           fmt::format("kubectl -n {} delete serviceaccount {}", settings_.cluster.ns, account)});
    }
  }

  void check_scope() {
    if (!settings_.scope.is_set()) return;
    if (settings_.directory.empty() && (settings_.hub.report_credentials || settings_.hub.report_impersonator)) {
      findings_.push_back({Level::warning, "scope", "the hub is given a token for the member, which no scope limits",
                           "set hub.reportSecrets to []"});
    }
    if (const std::string& ns = settings_.leader_election.ns; settings_.scope.has_namespace(ns)) {
      findings_.push_back(
          {Level::warning, "scope", "it has " + ns + ", where a Work could undo a pause", "leave that namespace out"});
    }
  }

  const config::Settings& settings_;
  Links links_;
  Snapshot snapshot_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> check_up(const config::Settings& settings) { return Checkup(settings).run(); }

}  // namespace inspect
