#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.hpp"

// What a kubeconfig says. Nothing here reads a file: kubeconfig_source.hpp does that.
namespace kube {

// Bytes given in the kubeconfig itself, or the file that holds them.
struct Material {
  std::string data;
  std::filesystem::path file;

  [[nodiscard]] bool empty() const { return data.empty() && file.empty(); }
  bool operator==(const Material&) const = default;
};

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::string api_version;
  // Empty: there is no plugin.
  std::string command;
  std::vector<std::string> arguments;
  std::map<std::string, std::string> variables;
  std::string install_hint;
  bool wants_cluster = false;

  bool operator==(const ExecPlugin&) const = default;
};

// A context, with its cluster and user looked up.
struct Access {
  std::string context;

  struct Cluster {
    // Where it is written, for messages.
    std::string place;
    std::string server;
    Material authority;
    bool skip_verification = false;
    std::string tls_server_name;
    std::string proxy_url;
    // Passed on to the credential plugin.
    base::Json exec_extension;
  } cluster;

  struct User {
    std::string name;
    // The kubeconfig that has this user.
    std::filesystem::path file;
    Material token;
    Material certificate;
    Material key;
    std::string username;
    std::string password;
    ExecPlugin plugin;
    std::vector<std::pair<std::string, std::string>> impersonation_headers;
  } user;
};

// With a scheme, https unless it has one, and no final slash. Empty if it cannot be a server's URL.
std::optional<std::string> server_url(std::string text);

// One or more kubeconfig files, merged as kubectl merges them: the first to name something wins.
class Kubeconfig {
 public:
  // Paths in the text are relative to `file`. Throws Error naming the file.
  void add(std::string_view yaml, const std::filesystem::path& file);
  // An empty name is the current context. Entries that it does not use may be wrong. Throws Error with file and line.
  [[nodiscard]] Access select(std::string_view context) const;

  struct Entry {
    base::Json body;
    std::filesystem::path file;
    // "file:line"
    std::string place;
  };

 private:
  using Entries = std::map<std::string, Entry, std::less<>>;
  [[nodiscard]] const Entry& look_up(const Entries& entries, std::string_view what, std::string_view name) const;

  Entries clusters_;
  Entries users_;
  Entries contexts_;
  std::string current_context_;
  std::string files_;
};

}  // namespace kube
