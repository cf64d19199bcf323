#include "tests/e2e/harness/server.hpp"

#include <fstream>

#include <gtest/gtest.h>

#include "kube/error.hpp"
#include "kube/files.hpp"
#include "kube/object.hpp"
#include "kube/text.hpp"
#include "tests/e2e/harness/waiting.hpp"

namespace e2e {
namespace {

Audited read_audit_event(const Json& event) {
  Audited request{.user = std::string(kube::text(event, {"user", "username"})),
                  .verb = std::string(kube::text(event, {"verb"})),
                  .resource = std::string(kube::text(event, {"objectRef", "resource"})),
                  .name = std::string(kube::text(event, {"objectRef", "name"})),
                  .code = static_cast<int>(kube::integer(event, {"responseStatus", "code"}))};
  if (const auto part = kube::text(event, {"objectRef", "subresource"}); !part.empty()) {
    request.resource += fmt::format("/{}", part);
  }
  const bool read = request.verb == "get" || request.verb == "list" || request.verb == "watch" ||
                    request.resource == "selfsubjectaccessreviews" ||
                    kube::text(event, {"requestURI"}).find("dryRun=") != std::string_view::npos;
  request.write = !read && request.resource != "leases" && request.resource != "clusters/status";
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
    if (!script_->running()) kube::fail("the servers did not start: {}", script_->log());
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
    : Server(folder, name, kube::at(kube::parse_json(kube::read_file(folder / "servers.json")), {name})) {}

Server::Server(std::filesystem::path folder, const std::string& name, const Json& access)
    : folder_(std::move(folder)),
      port_(static_cast<int>(kube::integer(access, {"port"}))),
      client_({.url = fmt::format("https://127.0.0.1:{}", port_),
               .authority_pem = kube::read_file(folder_ / "ca.crt"),
               .headers = {{"Authorization", fmt::format("Bearer {}", kube::text(access, {"token"}))}}},
              {.name = name}) {}

std::string Server::collection(std::string_view api_version, std::string_view kind, std::string_view space) {
  std::string& plural = plurals_[{std::string(api_version), std::string(kind)}];
  if (plural.empty()) {
    const Json served =
        kube::run(client_.get(fmt::format("/{}/{}", api_version == "v1" ? "api" : "apis", api_version))).json();
    for (const Json& resource : kube::items(served, {"resources"})) {
      const auto found = kube::text(resource, {"name"});
      if (kube::kind_of(resource) == kind && found.find('/') == std::string_view::npos) plural = found;
    }
    if (plural.empty()) kube::fail("the {} does not serve {} {}", name(), api_version, kind);
  }
  return kube::api_path(api_version, plural, space);
}

std::string Server::path_of(const Json& object) {
  return collection(kube::api_version_of(object), kube::kind_of(object), kube::namespace_of(object)) + "/" +
         kube::url_escape(kube::name_of(object));
}

Json Server::get(const Json& object) {
  const kube::Reply reply = kube::run(client_.get(path_of(object)));
  return reply.not_found() ? Json() : reply.json();
}

kube::Array Server::list(std::string_view api_version, std::string_view kind, std::string_view space) {
  kube::Array found = kube::items(kube::run(client_.get(collection(api_version, kind, space))).json(), {"items"});
  for (Json& item : found) {
    kube::ensure(item, {"apiVersion"}) = api_version;
    kube::ensure(item, {"kind"}) = kind;
  }
  return found;
}

Json Server::create(const Json& object) {
  const auto path = collection(kube::api_version_of(object), kube::kind_of(object), kube::namespace_of(object));
  return kube::run(client_.post(path + kAsAdministrator, object)).json();
}

Json Server::replace(const Json& object) {
  return kube::run(client_.put(path_of(object) + kAsAdministrator, object)).json();
}

Json Server::patch(const Json& object, const Json& change) {
  return kube::run(client_.merge_patch(path_of(object) + kAsAdministrator, change)).json();
}

Json Server::patch_status(const Json& object, const Json& status) {
  return kube::run(client_.merge_patch(path_of(object) + "/status", kube::Object{{"status", status}})).json();
}

void Server::remove(const Json& object) {
  const kube::Reply reply = kube::run(client_.remove(path_of(object)));
  if (!reply.not_found()) reply.require_ok();
}

void Server::erase(const Json& object) {
  kube::Reply reply =
      kube::run(client_.merge_patch(path_of(object), kube::parse_json(R"({"metadata": {"finalizers": null}})")));
  if (!reply.not_found()) reply.require_ok();
  remove(object);
}

void Server::define(std::string_view group, std::string_view kind) {
  std::string plural = fmt::format("{}s", kind);
  std::ranges::transform(plural, plural.begin(), [](unsigned char letter) { return std::tolower(letter); });
  Json definition =
      kube::new_object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", fmt::format("{}.{}", plural, group));
  kube::ensure(definition, {"spec"}) = kube::parse_json(R"({"scope": "Namespaced", "versions": [{
      "name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
      "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]})");
  kube::ensure(definition, {"spec", "group"}) = group;
  kube::ensure(definition, {"spec", "names"}) = {{"kind", kind}, {"plural", plural}};
  create(definition);
  eventually("the new kind is served", [&] {
    return kube::run(client_.get(fmt::format("/apis/{}/v1", group))).body.find(plural) != std::string::npos;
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
    const Json event = kube::parse_json(line);
    // A watch is logged when it starts and again when it ends.
    if (kube::text(event, {"verb"}) == "watch" && kube::text(event, {"stage"}) != "ResponseStarted") continue;
    audit_.push_back(read_audit_event(event));
  }
  return audit_;
}

}  // namespace e2e
