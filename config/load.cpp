#include "config/load.hpp"

#include <fmt/ranges.h>

#include "base/environment.hpp"
#include "base/files.hpp"
#include "base/nearest.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "config/config_error.hpp"
#include "config/table.hpp"
#include "config/values.hpp"
#include "kube/kubeconfig_source.hpp"

namespace config {
namespace {

std::string scalar_text(const base::Json& value) {
  if (!value.is_string()) reject("expected a single value");
  return std::string(base::text(value));
}

std::vector<std::string> words_in(const base::Json& value, Shape shape) {
  if (shape == Shape::tree && !value.is_string()) return {};
  if (shape != Shape::list && shape != Shape::switches) return {scalar_text(value)};
  if (value.is_string()) return base::split(base::text(value), ',');
  if (value.is_object() && shape != Shape::switches) reject("expected a list, such as [a, b]");
  std::vector<std::string> words;
  for (const auto& item : base::items(value)) words.push_back(scalar_text(item));
  for (const auto& [name, item] : base::fields(value)) {
    words.push_back(fmt::format("{}={}", std::string_view(name), scalar_text(item)));
  }
  return words;
}

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

// Fills in the settings, remembering where each came from and all that is wrong.
class Loader {
 public:
  void read_text(std::string_view text, const std::filesystem::path& file) {
    settings_.file = file;
    const base::YamlOptions strict{
        .parser = base::YamlParser::yaml_cpp, .refuse_duplicate_keys = true, .scalars_as_text = true};
    const auto documents = or_reject("", [&] { return base::parse_yaml(text, file.string(), strict); });
    if (documents.empty()) return;
    if (documents.size() > 1) reject("{}: a second document: the file must hold one", place(documents[1], ""));
    read_section(documents.front(), documents.front().value, "");
  }

  void read_flags(const Flags& flags, std::vector<std::string>& warnings) {
    for (const Setting& setting : table_) {
      const auto found = flags.find(setting.flag);
      if (found == flags.end()) continue;
      const Shape shape = setting.binding.shape;
      std::vector<std::string> passed_over;
      Given given{.words = {found->second.back()}, .warnings = &passed_over};
      // As in Go, a list adds up over its flags, and otherwise the last flag wins.
      if (shape == Shape::list || shape == Shape::switches) {
        given.words = base::split(fmt::to_string(fmt::join(found->second, ",")), ',');
      }
      const auto origin = [&](const std::string&) { return fmt::format("--{}", setting.flag); };
      attempt(setting, origin, [&] { setting.binding.set(given); });
      for (const auto& each : passed_over) warnings.push_back(fmt::format("--{}: {}", setting.flag, each));
    }
  }

  // What no single setting can tell.
  void check_together() {
    if (!mistakes_.empty()) return;
    // A kubelet probes a pod at its own address, and karmada-agent's command line keeps its defaults.
    if (!settings_.file.empty() && !kube::runs_in_pod()) {
      if (!origins_.contains("listen.metrics")) settings_.listen.metrics.host = "127.0.0.1";
      if (!origins_.contains("listen.health")) settings_.listen.health.host = "127.0.0.1";
    }
    if (settings_.cluster.name.empty()) {
      mistakes_.push_back(settings_.file.empty()
                              ? "--cluster-name is required, or --config with cluster.name. See worksync --help"
                              : settings_.file.string() + ": cluster.name is required");
    }
    if (!settings_.directory.empty() && !(settings_.hub.kubeconfig.empty() && settings_.hub.context.empty())) {
      blame({"directory"},
            "Works come from a directory or from a hub, not both: leave out hub.kubeconfig and hub.context");
    }
    const auto& election = settings_.leader_election;
    if (election.enabled && election.lease_duration <= election.renew_deadline) {
      blame({"leaderElection.leaseDuration", "leaderElection.renewDeadline"},
            fmt::format("the lease duration ({}) must be longer than the renew deadline ({})",
                        format_duration(election.lease_duration), format_duration(election.renew_deadline)));
    }
    if (election.enabled && election.renew_deadline <= election.retry_period * 1.2) {
      blame({"leaderElection.retryPeriod", "leaderElection.renewDeadline"},
            fmt::format("the renew deadline ({}) must be longer than 1.2 times the retry period ({})",
                        format_duration(election.renew_deadline), format_duration(election.retry_period)));
    }
    if (origins_.contains("deletionGuard.window") && !origins_.contains("deletionGuard.limit")) {
      blame({"deletionGuard.window"}, "a window guards nothing without deletionGuard.limit");
    }
    // Either token lets the hub go around a scope, a pause or a change window. Only karmada-agent's own command line
    // gives them unasked.
    if ((!settings_.file.empty() || settings_.scope.is_set() || !settings_.trusts_hub()) &&
        !origins_.contains("hub.reportSecrets"))
      settings_.hub.report_credentials = settings_.hub.report_impersonator = false;
    if (!settings_.trusts_hub()) confine_hub();
    settings_.sync.retry_base_delay = std::min(settings_.sync.retry_base_delay, settings_.sync.retry_max_delay);
  }

  Settings finish() {
    if (!mistakes_.empty()) reject("{}", fmt::join(mistakes_, "\n"));
    return settings_;
  }

 private:
  void confine_hub() {
    if (!settings_.directory.empty())
      blame({"trustedKeys"}, "nothing in a directory is signed: leave out either trustedKeys or directory");
    if (settings_.hub.report_credentials || settings_.hub.report_impersonator)
      blame({"hub.reportSecrets"}, "a token for the member would let the hub go around trustedKeys: report none");
    // Any Work, signed or not, could ask for a Service's endpoints.
    settings_.controllers.service_export = settings_.controllers.endpointslice_collect = false;
    settings_.features.multi_cluster_service = false;
  }

  [[nodiscard]] std::string place(const base::YamlDocument& document, const std::string& pointer) const {
    return fmt::format("{}:{}", settings_.file.string(), document.line_of(pointer));
  }

  // `section` is empty at the top of the file.
  void read_section(const base::YamlDocument& document, const base::Json& value, const std::string& section) {
    const std::string pointer = section.empty() ? "" : "/" + section;
    if (!value.is_object() && !value.is_null()) {
      mistakes_.push_back(fmt::format("{}: expected keys such as {}", place(document, pointer),
                                      first_key_under(section.empty() ? "cluster" : section)));
    }
    for (const auto& field : base::fields(value)) {
      const std::string name(field.key());
      const std::string key = section.empty() ? name : fmt::format("{}.{}", section, name);
      const auto where = [&](const std::string& inner) {
        return place(document, fmt::format("{}/{}{}", pointer, name, inner));
      };
      const auto setting = std::ranges::find(table_, key, &Setting::key);
      if (!key.empty() && setting != table_.end() && name.find('.') == std::string::npos) {
        const auto origin = [&](const std::string& inner) { return fmt::format("{}: {}", where(inner), key); };
        attempt(*setting, origin, [&] { read_value(*setting, field.value()); });
      } else if (!first_key_under(key).empty()) {
        read_section(document, field.value(), key);
      } else {
        mistakes_.push_back(fmt::format("{}: unknown key \"{}\"; {}", where(""), base::printable(key), advice_on(key)));
      }
    }
  }

  void read_value(const Setting& setting, const base::Json& value) const {
    if (value.is_null()) {
      // `controllers:` with its items commented out could mean none of them or the default, which is all.
      const Binding& binding = setting.binding;
      if (setting.key == "trustedKeys") binding.set({});
      const std::string_view absence = binding.absence_means.empty() ? binding.default_text : binding.absence_means;
      if (binding.shape == Shape::list && !absence.empty())
        reject("it has no value: write [] for none, or leave the key out for {}", absence);
      return;
    }
    setting.binding.set({.words = words_in(value, setting.binding.shape),
                         .tree = value,
                         .folder = std::filesystem::absolute(settings_.file).parent_path()});
  }

  [[nodiscard]] std::string_view first_key_under(const std::string& section) const {
    const auto found =
        std::ranges::find_if(table_, [&](const Setting& each) { return each.key.starts_with(section + "."); });
    return found == table_.end() ? std::string_view() : found->key;
  }

  [[nodiscard]] std::string advice_on(const std::string& key) const {
    std::vector<std::string> keys;
    std::vector<std::string_view> namesakes;
    for (const Setting& setting : table_) {
      if (setting.key.empty()) continue;
      if (setting.key == key) return fmt::format("write \"{}\" on a line of its own under its section", last_part(key));
      if (last_part(setting.key) == last_part(key) || setting.flag == key) namesakes.push_back(setting.key);
      keys.emplace_back(setting.key);
      keys.emplace_back(setting.key.substr(0, setting.key.find('.')));
    }
    if (!namesakes.empty()) return fmt::format("the nearest is \"{}\"", fmt::join(namesakes, "\" or \""));
    return fmt::format("the nearest is \"{}\"", base::nearest(key, keys));
  }

  // `origin` says where the setting was given, or the part of it at a pointer.
  void attempt(const Setting& setting, const std::function<std::string(const std::string&)>& origin,
               const std::function<void()>& action) {
    origins_[setting.key] = origin("");
    try {
      action();
    } catch (const ConfigError& error) {
      mistakes_.push_back(fmt::format("{}: {}", origin(error.pointer), base::printable(error.what())));
    }
  }

  // Names the first of these keys that the user gave.
  void blame(std::initializer_list<std::string_view> keys, std::string_view cause) {
    const auto* given = std::ranges::find_if(keys, [this](std::string_view key) { return origins_.contains(key); });
    mistakes_.push_back(fmt::format("{}: {}", origins_.at(*given), cause));
  }

  Settings settings_;
  std::vector<Setting> table_ = table(settings_);
  std::map<std::string_view, std::string> origins_;
  std::vector<std::string> mistakes_;
};

std::filesystem::path file_to_read(const Flags& flags) {
  if (const auto named = flags.find("config"); named != flags.end()) return named->second.back();
  std::error_code unreadable;
  const bool usual = !flags.contains("cluster-name") && (std::filesystem::exists(kUsualFile, unreadable) || unreadable);
  return usual ? kUsualFile : "";
}

}  // namespace

Settings load(const Flags& flags, std::vector<std::string>& warnings) {
  Loader loader;
  if (const auto file = file_to_read(flags); !file.empty())
    loader.read_text(or_reject("", [&] { return base::read_file(file); }), file);
  loader.read_flags(flags, warnings);
  loader.check_together();
  Settings settings = loader.finish();
  // systemd lists each of a unit's state directories.
  const auto from_systemd = base::split(base::environment("STATE_DIRECTORY"), ':');
  if (settings.state_directory.empty() && !from_systemd.empty()) settings.state_directory = from_systemd.front();
  return settings;
}

Settings parse_file(std::string_view text, const std::filesystem::path& file, bool whole) {
  Loader loader;
  loader.read_text(text, file);
  if (whole) loader.check_together();
  return loader.finish();
}

}  // namespace config
