#include "cli/unit.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "config/endpoints.hpp"
#include "config/load.hpp"

namespace cli {
namespace {

using Path = std::filesystem::path;
using Paths = std::vector<Path>;

std::string unit_property(std::string_view shown, const std::string& name) {
  for (const std::string& line : base::split(shown, '\n')) {
    if (line.starts_with(name + "=")) return line.substr(name.size() + 1);
  }
  return {};
}

Paths unit_paths(std::string_view shown, const std::string& name, const Path& below = "/") {
  Paths paths;
  // A leading "-" means "if it exists", and a bind mount has its options after a colon.
  for (const std::string& word : base::split(unit_property(shown, name), ' '))
    paths.push_back(below / word.substr(0, word.find(':')).substr(word.starts_with('-') ? 1 : 0));
  return paths;
}

// Empty if there is none. A link counts both where it is and where it leads.
Path folder_holding(const Path& path, const Paths& folders) {
  std::error_code unreadable;
  for (const Path& spelling :
       {std::filesystem::absolute(path).lexically_normal(), weakly_canonical(path, unreadable)}) {
    for (const Path& folder : folders) {
      if ((spelling / "").string().starts_with((folder / "").string())) return folder;
    }
  }
  return {};
}

Paths hidden_folders(std::string_view shown) {
  Paths hidden = unit_paths(shown, "InaccessiblePaths");
  const std::string home = unit_property(shown, "ProtectHome");
  if (home == "yes" || home == "tmpfs") hidden.insert(hidden.end(), {"/home", "/root", "/run/user"});
  if (unit_property(shown, "PrivateTmp") != "no") hidden.insert(hidden.end(), {"/tmp", "/var/tmp"});
  return hidden;
}

// Whether a user who owns nothing, as a dynamic one, is kept from reading it.
bool is_private(const Path& path) {
  using std::filesystem::perms;
  std::error_code absent;
  const auto lacks = [&](const Path& each, perms right) {
    return (std::filesystem::status(each, absent).permissions() & right) != right;
  };
  for (Path each = canonical(path, absent); each.has_relative_path(); each = each.parent_path()) {
    if (lacks(each.parent_path(), perms::others_exec)) return true;
  }
  return lacks(path, perms::others_read);
}

// `systemctl show` does not print credentials, so they are looked for in the unit's text.
bool has_credential(std::string_view shown, const Path& path) {
  return std::ranges::any_of(base::split(shown, '\n'), [&](const std::string& line) {
    return (line.starts_with("LoadCredential") &&
            line.find("=" + base::credential_name(path) + ":") != std::string::npos);
  });
}

// A kubeconfig and the files that it names.
void add_kubeconfig(Paths& paths, const config::Settings& settings,
                    kube::KubeconfigSource (*source_of)(const config::Settings&)) {
  try {
    const kube::KubeconfigSource source = source_of(settings);
    paths.insert(paths.end(), source.files.begin(), source.files.end());
    const auto [context, cluster, user] = kube::read_access(source);
    paths.insert(paths.end(), {cluster.authority.file, user.certificate.file, user.key.file, user.token.file});
    if (user.plugin.command.starts_with('/')) paths.emplace_back(user.plugin.command);
  } catch (const std::exception&) {
    // The connection has a line of its own.
  }
}

}  // namespace

std::vector<inspect::Finding> judge_unit(std::string_view shown, const config::Settings& settings) {
  const std::string start = unit_property(shown, "ExecStart");
  // A drop-in may start the agent on systemd's copy of the usual file.
  const bool from_copies = settings.file == config::kUsualFile && start.find("/credentials/") != std::string::npos;
  if (settings.file.empty() || (!from_copies && start.find(settings.file.string() + " ") == std::string::npos))
    return {};

  Paths read{settings.directory, settings.overrides, settings.customizations, settings.state_key_file};
  read.insert(read.end(), settings.trusted_keys.begin(), settings.trusted_keys.end());
  if (!from_copies) add_kubeconfig(read, settings, config::member_source);
  if (!from_copies && settings.directory.empty()) add_kubeconfig(read, settings, config::hub_source);
  Paths bound = unit_paths(shown, "BindPaths");
  Paths writable = unit_paths(shown, "StateDirectory", "/var/lib");
  std::ranges::copy(bound, std::back_inserter(writable));
  std::ranges::copy(unit_paths(shown, "ReadWritePaths"), std::back_inserter(writable));
  std::ranges::copy(unit_paths(shown, "BindReadOnlyPaths"), std::back_inserter(bound));

  const std::string subject = "systemd unit";
  std::vector<inspect::Finding> findings;
  const bool privileged = unit_property(shown, "AmbientCapabilities").find("cap_dac_") != std::string::npos;
  // With a user or a group of the site's choice, permissions alone do not tell.
  const bool owns_nothing = !privileged && unit_property(shown, "DynamicUser") == "yes" &&
                            unit_property(shown, "SupplementaryGroups").empty();
  for (const Path& path : read) {
    if (path.empty() || has_credential(shown, path) || path.string().starts_with("/run/credentials/")) continue;
    const Path hidden = folder_holding(path, bound).empty() ? folder_holding(path, hidden_folders(shown)) : Path();
    std::error_code absent;
    if (!hidden.empty()) {
      findings.push_back(
          {inspect::Finding::Level::problem, subject,
           fmt::format("the service cannot see {}, since {} is hidden from it", path.string(), hidden.string()),
           "move it to /etc/worksync"});
    } else if (owns_nothing && is_private(path)) {
      findings.push_back({inspect::Finding::Level::problem, subject, "the service may not read " + path.string(),
                          is_directory(path, absent)
                              ? "let a group read it, and add SupplementaryGroups=GROUP with systemctl edit worksync"
                              : fmt::format("add LoadCredential={}:{} with systemctl edit worksync",
                                            base::credential_name(path), path.string())});
    }
  }
  if (!settings.state_directory.empty() && unit_property(shown, "ProtectSystem") == "strict" &&
      folder_holding(settings.state_directory, writable).empty()) {
    findings.push_back({inspect::Finding::Level::problem, subject,
                        "the service cannot write " + settings.state_directory.string(),
                        "set stateDirectory to /var/lib/worksync"});
  }
  if (privileged) {
    findings.push_back({inspect::Finding::Level::warning, subject,
                        "the service may read every file of root's that is not hidden",
                        "take AmbientCapabilities= out of the unit and its drop-ins; see install-systemd.md"});
  }
  if (findings.empty()) findings.push_back({inspect::Finding::Level::ok, subject, "worksync.service"});
  return findings;
}

std::vector<inspect::Finding> check_unit(const config::Settings& settings) {
  std::error_code absent;
  if (!std::filesystem::exists("/run/systemd/system", absent)) return {};
  try {
    const auto ask = [](const char* verb) {
      return base::output_of("systemctl", {verb, "worksync.service"}, {}, std::chrono::seconds(10));
    };
    const std::string shown = ask("show");
    return judge_unit(unit_property(shown, "LoadState") == "loaded" ? shown + ask("cat") : shown, settings);
  } catch (const base::Error& error) {
    return {{inspect::Finding::Level::warning, "systemd unit", fmt::format("cannot ask systemctl: {}", error.what()),
             "see that the service's sandbox hides none of the configured paths"}};
  }
}

}  // namespace cli
