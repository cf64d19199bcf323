#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "kube/client.hpp"
#include "tests/e2e/harness/process.hpp"

namespace e2e {

using base::Json;

// A query for writes. Without it the server would take the tests' client for the agent's field manager.
inline constexpr const char* kAsAdministrator = "?fieldManager=administrator";

// One request by an agent, from a server's audit log.
struct Audited {
  std::string user;
  std::string verb;
  // With its subresource: "works/status".
  std::string resource;
  std::string name;
  int code = 0;

  // Dry runs, heartbeats (Leases and the Cluster's status) and the member's record are not counted as writes.
  bool write = false;

  [[nodiscard]] bool is_of_the_record() const { return name.starts_with("worksync-record-"); }
};
std::ostream& operator<<(std::ostream& out, const Audited& request);

// An administrator's view of one real API server. An object is addressed by its type, namespace and name.
// Each call blocks, and throws base::Error when the server refuses.
class Server {
 public:
  Server(const std::filesystem::path& folder, const std::string& name);

  // Null if there is none.
  Json get(const Json& object);
  bool has(const Json& object) { return !get(object).is_null(); }
  // Each item has its apiVersion and kind.
  base::Array list(std::string_view api_version, std::string_view kind, std::string_view ns = {});
  Json create(const Json& object);
  Json replace(const Json& object);
  // Both are JSON merge patches.
  Json patch(const Json& object, const Json& change);
  Json patch_status(const Json& object, const Json& status);
  // It need not exist.
  void remove(const Json& object);
  // Strips the finalizers first, so that the object is never seen terminating.
  void erase(const Json& object);
  // Installs a CRD that takes any fields and has a status, and waits until it is served.
  void define(std::string_view group, std::string_view kind);

  // Standard output.
  std::string kubectl(const Command& arguments);
  // Every agent's requests since the server started, oldest first.
  const std::vector<Audited>& audit();

  [[nodiscard]] const std::string& name() const { return client_.name(); }
  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::string url() const { return client_.endpoint().url; }
  [[nodiscard]] std::filesystem::path admin_kubeconfig() const { return folder_ / (name() + ".kubeconfig"); }
  // For any other request: `base::run(server.client().get(...))`.
  kube::Client& client() { return client_; }
  std::string path_of(const Json& object);

 private:
  Server(std::filesystem::path folder, const std::string& name, const Json& access);
  std::string collection(std::string_view api_version, std::string_view kind, std::string_view ns);

  std::filesystem::path folder_;
  int port_;
  kube::Client client_;
  std::map<std::pair<std::string, std::string>, std::string> plurals_;
  std::vector<Audited> audit_;
  std::streamoff audit_read_ = 0;
};

// The servers are started at first use and shared by the whole test program. To skip that wait while working on a
// test, leave `scripts/servers FOLDER start` running and set WORKSYNC_SERVERS=FOLDER.
Server& hub();
Server& member();
// Holds ca.crt and ca.key, the authority that both servers are signed by and trust.
const std::filesystem::path& servers_folder();
// scripts/servers, for that folder.
Command servers_command(const Command& arguments);

}  // namespace e2e
