#include "tests/e2e/harness/server.hpp"

#include <fstream>

#include <gtest/gtest.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"
#include "tests/e2e/harness/waiting.hpp"

namespace e2e {
namespace {

Audited read_audit_event(const Json& event) {
  Audited request{.user = std::string(base::text(event, {"user", "username"})),
                  .verb = std::string(base::text(event, {"verb"})),
                  .resource = std::string(base::text(event, {"objectRef", "resource"})),
                  .name = std::string(base::text(event, {"objectRef", "name"})),
                  .code = static_cast<int>(base::integer(event, {"responseStatus", "code"}))};
  if (const auto part = base::text(event, {"objectRef", "subresource"}); !part.empty()) {
    request.resource += fmt::format("/{}", part);
  }
  const bool read = request.verb == "get" || request.verb == "list" || request.verb == "watch" ||
                    request.resource == "selfsubjectaccessreviews" ||
                    base::text(event, {"requestURI"}).find("dryRun=") != std::string_view::npos;
  request.write =
      !read && request.resource != "leases" && request.resource != "clusters/status" && !request.is_of_the_record();
  return request;
}

class SharedServers : public testing::Environment {
 public:
  const std::filesystem::path& folder() {
    if (folder_.empty()) start();
    return folder_;
  }

  Server& named(const std::string& name) { return servers_.try_emplace(name, folder(), name).first->second; }

  void TearDown() override {
    servers_.clear();
    if (script_) script_->stop();
    scratch_.reset();
    folder_.clear();
  }

 private:
  void start() {
    if (const char* running = std::getenv("WORKSYNC_SERVERS")) {
      folder_ = std::filesystem::absolute(running);
      return;
    }
    folder_ = scratch_.emplace().path();
    script_.emplace(servers_command({"start"}));
    eventually("the servers are ready", [&] { return exists(folder_ / "servers.json") || !script_->running(); }, 5min);
    if (!script_->running()) base::fail("the servers did not start: {}", script_->log());
  }

  std::filesystem::path folder_;
  std::optional<support::Scratch> scratch_;
  std::optional<Process> script_;
  std::map<std::string, Server> servers_;
};

auto* const shared_servers = static_cast<SharedServers*>(testing::AddGlobalTestEnvironment(new SharedServers));

}  // namespace

Server& hub() { return shared_servers->named("hub"); }
Server& member() { return shared_servers->named("member"); }
const std::filesystem::path& servers_folder() { return shared_servers->folder(); }

Command servers_command(const Command& arguments) {
  Command command{WORKSYNC_SOURCE_DIR "/scripts/servers", servers_folder()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::ostream& operator<<(std::ostream& out, const Audited& request) {
  return out << fmt::format("{} {} {} ({})", request.verb, request.resource, request.name, request.code);
}

Server::Server(const std::filesystem::path& folder, const std::string& name)
    : Server(folder, name, base::at(base::parse_json(base::read_file(folder / "servers.json")), {name})) {}

Server::Server(std::filesystem::path folder, const std::string& name, const Json& access)
    : folder_(std::move(folder)),
      port_(static_cast<int>(base::integer(access, {"port"}))),
      client_({.url = fmt::format("https://127.0.0.1:{}", port_),
               .authority_pem = base::read_file(folder_ / "ca.crt"),
               .headers = {{"Authorization", fmt::format("Bearer {}", base::text(access, {"token"}))}}},
              {.name = name}) {}

std::string Server::collection(std::string_view api_version, std::string_view kind, std::string_view ns) {
  std::string& plural = plurals_[{std::string(api_version), std::string(kind)}];
  if (plural.empty()) {
    const Json served =
        base::run(client_.get(fmt::format("/{}/{}", api_version == "v1" ? "api" : "apis", api_version))).json();
    for (const Json& resource : base::items(served, {"resources"})) {
      const auto found = base::text(resource, {"name"});
      if (kube::kind_of(resource) == kind && found.find('/') == std::string_view::npos) plural = found;
    }
    if (plural.empty()) base::fail("the {} does not serve {} {}", name(), api_version, kind);
  }
  return kube::api_path(api_version, plural, ns);
}

std::string Server::path_of(const Json& object) {
  return collection(kube::api_version_of(object), kube::kind_of(object), kube::namespace_of(object)) + "/" +
         base::url_escape(kube::name_of(object));
}

Json Server::get(const Json& object) {
  const kube::Reply reply = base::run(client_.get(path_of(object)));
  return reply.not_found() ? Json() : reply.json();
}

base::Array Server::list(std::string_view api_version, std::string_view kind, std::string_view ns) {
  base::Array found = base::items(base::run(client_.get(collection(api_version, kind, ns))).json(), {"items"});
  for (Json& item : found) {
    base::ensure(item, {"apiVersion"}) = api_version;
    base::ensure(item, {"kind"}) = kind;
  }
  return found;
}

Json Server::create(const Json& object) {
  const auto path = collection(kube::api_version_of(object), kube::kind_of(object), kube::namespace_of(object));
  return base::run(client_.post(path + kAsAdministrator, object)).json();
}

Json Server::replace(const Json& object) {
  return base::run(client_.put(path_of(object) + kAsAdministrator, object)).json();
}

Json Server::patch(const Json& object, const Json& change) {
  return base::run(client_.merge_patch(path_of(object) + kAsAdministrator, change)).json();
}

Json Server::patch_status(const Json& object, const Json& status) {
  return base::run(client_.merge_patch(path_of(object) + "/status", base::Object{{"status", status}})).json();
}

void Server::remove(const Json& object) {
  const kube::Reply reply = base::run(client_.remove(path_of(object)));
  if (!reply.not_found()) reply.require_ok();
}

void Server::erase(const Json& object) {
  kube::Reply reply =
      base::run(client_.merge_patch(path_of(object), base::parse_json(R"({"metadata": {"finalizers": null}})")));
  if (!reply.not_found()) reply.require_ok();
  remove(object);
}

void Server::define(std::string_view group, std::string_view kind) {
  std::string plural = fmt::format("{}s", kind);
  std::ranges::transform(plural, plural.begin(), [](unsigned char letter) { return std::tolower(letter); });
  Json definition =
      kube::new_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", fmt::format("{}.{}", plural, group));
  base::ensure(definition, {"spec"}) = base::parse_json(R"({"scope": "Namespaced", "versions": [{
      "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
      "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]})");
  base::ensure(definition, {"spec", "group"}) = group;
  base::ensure(definition, {"spec", "names"}) = {{"kind", kind}, {"plural", plural}};
  create(definition);
  eventually("the new kind is served", [&] {
    return base::run(client_.get(fmt::format("/apis/{}/v1", group))).body.find(plural) != std::string::npos;
  });
}

std::string Server::kubectl(const Command& arguments) {
  Command command = servers_command({"kubectl", name()});
  command.insert(command.end(), arguments.begin(), arguments.end());
  return output_of(command);
}

const std::vector<Audited>& Server::audit() {
  std::ifstream log(folder_ / (name() + ".audit"));
  log.seekg(audit_read_);
  // A last line with no newline is still being written.
  for (std::string line; std::getline(log, line) && !log.eof(); audit_read_ = log.tellg()) {
    const Json event = base::parse_json(line);
    // A watch is logged when it starts and again when it ends.
    if (base::text(event, {"verb"}) == "watch" && base::text(event, {"stage"}) != "ResponseStarted") continue;
    audit_.push_back(read_audit_event(event));
  }
  return audit_;
}

}  // namespace e2e
