#include "kube/kubeconfig.hpp"

#include <set>

#include <fmt/ranges.h>
#include <boost/url/parse.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"

namespace kube {
namespace {

using base::Json;

// Reads the fields of one cluster, user or context. Its messages quote no value, since values may be secrets.
class EntryReader {
 public:
  explicit EntryReader(const Kubeconfig::Entry& entry) : entry_(entry) {}

  [[noreturn]] void refuse(std::string_view cause) const { base::fail("{}: {}", entry_.place, cause); }

  [[nodiscard]] const Json& value(base::Path path) const { return base::at(entry_.body, path); }

  [[nodiscard]] std::string as_text(const Json& given, std::string_view key) const {
    if (!given.is_null() && !given.is_string()) refuse(fmt::format("{} must be text: put it in quotes", key));
    return std::string(base::text(given));
  }

  [[nodiscard]] std::string word(base::Path path) const { return as_text(value(path), *std::rbegin(path)); }

  // Fit to go into a header.
  [[nodiscard]] std::string line(const Json& given, std::string_view key) const {
    std::string result = as_text(given, key);
    if (base::printable(result) != result) refuse(fmt::format("{} holds a control character", key));
    return result;
  }

  [[nodiscard]] bool truth(base::Path path) const {
    if (!value(path).is_null() && !value(path).is_bool())
      refuse(fmt::format("{} must be true or false", *std::rbegin(path)));
    return base::flag(value(path));
  }

  [[nodiscard]] const base::Array& list(base::Path path) const {
    if (!value(path).is_null() && !value(path).is_array()) refuse(fmt::format("{} must be a list", *std::rbegin(path)));
    return base::items(value(path));
  }

  [[nodiscard]] std::filesystem::path file(base::Path path) const {
    const std::string name = word(path);
    return name.empty() ? std::filesystem::path() : entry_.file.parent_path() / name;
  }

  // From `<key>-data`, else the file at `<key>`.
  [[nodiscard]] Material material(const std::string& key) const {
    const auto data = base::from_base64(word({key + "-data"}));
    if (!data) refuse(key + "-data is not base64");
    return data->empty() ? Material{.file = file({key})} : Material{.data = *data};
  }

 private:
  const Kubeconfig::Entry& entry_;
};

Access::Cluster cluster_in(const Kubeconfig::Entry& entry) {
  const EntryReader read(entry);
  if (read.word({"server"}).empty()) read.refuse("it has no server");
  const auto server = server_url(read.word({"server"}));
  if (!server) read.refuse("server is not a URL such as https://host:6443");
  Access::Cluster cluster{.place = entry.place,
                          .server = *server,
                          .authority = read.material("certificate-authority"),
                          .skip_verification = read.truth({"insecure-skip-tls-verify"}),
                          .tls_server_name = read.word({"tls-server-name"}),
                          .proxy_url = read.word({"proxy-url"})};
  if (cluster.skip_verification && !cluster.authority.empty()) {
    read.refuse("it has both a certificate authority and insecure-skip-tls-verify: keep one");
  }
  for (const Json& each : read.list({"extensions"})) {
    if (base::text(each, {"name"}) == "client.authentication.k8s.io/exec")
      cluster.exec_extension = base::at(each, {"extension"});
  }
  return cluster;
}

ExecPlugin plugin_in(const EntryReader& read) {
  if (read.value({"exec"}).is_null()) return {};
  ExecPlugin plugin{.api_version = read.word({"exec", "apiVersion"}),
                    .command = read.word({"exec", "command"}),
                    .install_hint = read.word({"exec", "installHint"}),
                    .wants_cluster = read.truth({"exec", "provideClusterInfo"})};
  if (plugin.command.empty()) read.refuse("exec has no command");
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    read.refuse("the apiVersion of exec must be client.authentication.k8s.io/v1 or v1beta1");
  }
  if (read.word({"exec", "interactiveMode"}) == "Always")
    read.refuse("its plugin needs a terminal, and an agent has none");
  // A bare name is looked up in PATH.
  if (plugin.command.find('/') != std::string::npos) plugin.command = read.file({"exec", "command"});
  for (const Json& each : read.list({"exec", "args"})) plugin.arguments.push_back(read.as_text(each, "each of args"));
  for (const Json& each : read.list({"exec", "env"})) {
    plugin.variables[read.as_text(base::at(each, {"name"}), "a name in env")] =
        read.as_text(base::at(each, {"value"}), "a value in env");
  }
  return plugin;
}

std::vector<std::pair<std::string, std::string>> impersonation_in(const EntryReader& read) {
  std::vector<std::pair<std::string, std::string>> headers;
  const auto add = [&](const std::string& header, const Json& value, std::string_view key) {
    if (std::string line = read.line(value, key); !line.empty()) headers.emplace_back(header, std::move(line));
  };
  add("Impersonate-User", read.value({"as"}), "as");
  const bool has_user = !headers.empty();
  add("Impersonate-Uid", read.value({"as-uid"}), "as-uid");
  for (const Json& group : read.list({"as-groups"})) add("Impersonate-Group", group, "as-groups");
  for (const auto& extra : base::fields(read.value({"as-user-extra"}))) {
    for (const Json& value : read.list({"as-user-extra", extra.key()})) {
      add("Impersonate-Extra-" + base::url_escape(extra.key()), value, "as-user-extra");
    }
  }
  if (!has_user && !headers.empty()) read.refuse("as-uid, as-groups and as-user-extra need as");
  return headers;
}

Access::User user_in(const Kubeconfig::Entry& entry, std::string name) {
  const EntryReader read(entry);
  if (!read.value({"auth-provider"}).is_null()) read.refuse("auth-provider is not supported: use an exec plugin");
  return {.name = std::move(name),
          .file = entry.file,
          .token = {.data = read.word({"token"}), .file = read.file({"tokenFile"})},
          .certificate = read.material("client-certificate"),
          .key = read.material("client-key"),
          .username = read.word({"username"}),
          .password = read.word({"password"}),
          .plugin = plugin_in(read),
          .impersonation_headers = impersonation_in(read)};
}

}  // namespace

std::optional<std::string> server_url(std::string text) {
  if (text.find("://") == std::string::npos) text = "https://" + text;
  while (text.ends_with('/')) text.pop_back();
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->encoded_host().empty() || (url->scheme() != "https" && url->scheme() != "http") ||
      url->has_userinfo() || url->has_query() || url->has_fragment()) {
    return std::nullopt;
  }
  // A port past 65535 wraps around.
  if (url->has_port() && url->port() != std::to_string(url->port_number())) return std::nullopt;
  return text;
}

void Kubeconfig::add(std::string_view yaml, const std::filesystem::path& file) {
  files_ += (files_.empty() ? "" : ", ") + file.string();
  const auto documents = base::parse_yaml(yaml, file.string());
  if (documents.empty()) return;
  const base::YamlDocument& document = documents.front();
  const auto kind = base::text(document.value, {"kind"});
  if (!document.value.is_object() || (!kind.empty() && kind != "Config"))
    base::fail("{}: this is not a kubeconfig", file.string());
  if (current_context_.empty()) current_context_ = base::text(document.value, {"current-context"});

  const auto collect = [&](Entries& entries, const std::string& what) {
    std::set<std::string_view> seen;
    std::size_t index = 0;
    for (const Json& item : base::items(document.value, {what + "s"})) {
      const auto name = base::text(item, {"name"});
      std::string place =
          fmt::format("{}:{}: {} \"{}\"", file.string(), document.line_of(fmt::format("/{}s/{}", what, index++)), what,
                      base::printable(name));
      if (!name.empty() && !seen.insert(name).second) base::fail("{} is there twice", place);
      entries.emplace(name, Entry{.body = base::at(item, {what}), .file = file, .place = std::move(place)});
    }
  };
  collect(clusters_, "cluster");
  collect(users_, "user");
  collect(contexts_, "context");
}

const Kubeconfig::Entry& Kubeconfig::look_up(const Entries& entries, std::string_view what,
                                             std::string_view name) const {
  if (const auto found = entries.find(name); found != entries.end()) return found->second;
  std::vector<std::string_view> names;
  for (const auto& entry : entries) names.push_back(entry.first);
  const std::string known = names.empty() ? "none" : base::shortened(fmt::to_string(fmt::join(names, ", ")), 200);
  if (name.empty()) base::fail("{}: no {} is chosen; it has {}", files_, what, base::printable(known));
  base::fail("{}: there is no {} \"{}\"; it has {}", files_, what, base::printable(name), base::printable(known));
}

Access Kubeconfig::select(std::string_view context) const {
  Access access{.context = context.empty() ? current_context_ : std::string(context)};
  const EntryReader read(look_up(contexts_, "context", access.context));
  access.cluster = cluster_in(look_up(clusters_, "cluster", read.word({"cluster"})));
  if (const std::string user = read.word({"user"}); !user.empty()) {
    access.user = user_in(look_up(users_, "user", user), user);
  }
  return access;
}

}  // namespace kube
