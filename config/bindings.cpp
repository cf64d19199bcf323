#include "config/bindings.hpp"

#include <algorithm>
#include <map>

#include <boost/url/parse.hpp>

#include "base/nearest.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "config/config_error.hpp"
#include "config/values.hpp"
#include "kube/selector.hpp"

namespace config::bind {
namespace {

template <class Field, class Parse>
Binding single(Field& field, std::string_view placeholder, std::string default_text, Parse parse) {
  return {.placeholder = placeholder,
          .default_text = std::move(default_text),
          .set = [&field, parse](const Given& given) { field = parse(given.words.front()); }};
}

// karmada-agent passes over a word that it does not know, so a flag may hold one. The file is ours, and strict.
void check_known(std::string_view word, const std::vector<std::string>& known, const Given& given) {
  if (std::ranges::find(known, word) != known.end()) return;
  const std::string complaint =
      fmt::format("\"{}\" is unknown; the nearest is \"{}\"", word, base::nearest(word, known));
  if (given.in_file()) throw ConfigError(complaint);
  given.warnings->push_back(complaint);
}

bool lists(const Given& given, std::string_view word) { return std::ranges::count(given.words, word) > 0; }

bool controller_is_on(const Given& given, const std::string& name) {
  for (const std::string& word : given.words) {
    if (word == name) return true;
    if (word == "-" + name) return false;
  }
  return lists(given, "*") && name != "certRotation";
}

std::map<std::string, bool> parse_gates(const Given& given) {
  const std::vector<std::string> known{"AllAlpha",
                                       "AllBeta",
                                       "ContextualLogging",
                                       "ControllerPriorityQueue",
                                       "CustomizedClusterResourceModeling",
                                       "Failover",
                                       "FederatedQuotaEnforcement",
                                       "GracefulEviction",
                                       "LoggingAlphaOptions",
                                       "LoggingBetaOptions",
                                       "MultiClusterService",
                                       "MultiplePodTemplatesScheduling",
                                       "PriorityBasedScheduling",
                                       "PropagateDeps",
                                       "PropagationPolicyPreemption",
                                       "ResourceQuotaEstimate",
                                       "SchedulingOvercommitProtection",
                                       "StatefulFailoverInjection",
                                       "WorkloadAffinity"};
  std::map<std::string, bool> gates;
  for (const std::string& word : given.words) {
    const auto equals = word.find('=');
    if (equals == std::string::npos) reject("\"{0}\" needs a value, as in {0}=true", word);
    const std::string name = base::trimmed(word.substr(0, equals));
    if (std::ranges::find(known, name) == known.end()) {
      reject("\"{}\" is not a feature gate; the nearest is \"{}\"", name, base::nearest(name, known));
    }
    gates[name] = parse_boolean(base::trimmed(word.substr(equals + 1)));
  }
  return gates;
}

Binding patterns(kube::Scope::Patterns& field, void (*require_valid)(const std::string&)) {
  return {.shape = Shape::list,
          .placeholder = "A,B",
          .set =
              [&field, require_valid](const Given& given) {
                for (const auto& word : given.words) at_item(given.words, word, [&] { require_valid(word); });
                field = given.words;
              },
          .absence_means = "no such list"};
}

bool is_name_pattern(std::string pattern, std::string_view as_letters, bool (*is_name)(std::string_view)) {
  std::ranges::replace_if(pattern, [&](char each) { return as_letters.find(each) != std::string_view::npos; }, 'x');
  return is_name(pattern);
}

void require_namespace_pattern(const std::string& word) {
  if (!is_name_pattern(word, "*", kube::is_dns_label))
    reject("\"{}\" is not a namespace's name: lower-case letters, digits and dashes, with * for any text", word);
}

void require_kind_pattern(const std::string& word) {
  static constexpr std::string_view kKindOpenings = "*ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const auto dot = word.find('.');
  const bool is_kind =
      word.find_first_of(kKindOpenings) == 0 && is_name_pattern(word.substr(0, dot), kKindOpenings, kube::is_dns_label);
  if (!is_kind || (dot != std::string::npos && !is_name_pattern(word.substr(dot + 1), "*", kube::is_dns_subdomain)))
    reject("\"{}\" is not a kind with its group, such as ClusterRole.rbac.authorization.k8s.io or Namespace", word);
}

base::Json tree_in(const std::string& text) {
  const auto documents = or_reject("", [&] { return base::parse_yaml(text, "its value", {.scalars_as_text = true}); });
  return documents.empty() ? base::Array() : documents.front().value;
}

}  // namespace

Binding text(std::string& field) {
  return single(field, "TEXT", field, [](const std::string& word) { return word; });
}

Binding dns_label(std::string& field, std::size_t longest) {
  return single(field, "NAME", field, [longest](const std::string& word) {
    if (word.size() > longest || !kube::is_dns_label(word))
      reject("\"{}\" is not a name of 1 to {} lower-case letters, digits and inner dashes", word, longest);
    return word;
  });
}

Binding object_name(std::string& field) {
  return single(field, "NAME", field, [](const std::string& word) {
    if (!kube::is_dns_subdomain(word))
      reject("\"{}\" is not a name of 1 to 253 lower-case letters, digits, inner dashes and dots", word);
    return word;
  });
}

Binding url(std::string& field) {
  return single(field, "URL", field, [](const std::string& word) {
    const auto url = boost::urls::parse_uri(word);
    // The text is not quoted, since a proxy's URL may hold a password.
    if (!word.empty() && (!url || url->encoded_host().empty())) reject("this is not a URL such as https://host:6443");
    return word;
  });
}

Binding path(std::filesystem::path& field, std::string_view placeholder) {
  return {.placeholder = placeholder, .set = [&field](const Given& given) {
            const std::string& word = given.words.front();
            field = given.in_file() ? parse_path(word, given.folder) : std::filesystem::path(word);
          }};
}

Binding key_files(std::vector<std::filesystem::path>& field) {
  return {.shape = Shape::list, .placeholder = "FILE,FILE", .set = [&field](const Given& given) {
            // A template that lost its keys must not open the site to its hub.
            if (given.words.empty() || std::ranges::count(given.words, "") > 0)
              reject("a key file is missing. To take unsigned Works, leave the setting out");
            field.clear();
            for (const std::string& word : given.words) {
              if (word.find("-----BEGIN") != std::string::npos) reject("give the name of a key's file, not the key");
              field.push_back(given.in_file() ? parse_path(word, given.folder) : std::filesystem::path(word));
            }
          }};
}

Binding list(std::vector<std::string>& field) {
  return {.shape = Shape::list, .placeholder = "A,B", .set = [&field](const Given& given) { field = given.words; }};
}

Binding boolean(bool& field) {
  Binding binding = single(field, "", field ? "true" : "false", parse_boolean);
  binding.shape = Shape::boolean;
  return binding;
}

Binding count(int& field, int least, int most) {
  return single(field, "N", std::to_string(field), [least, most](const std::string& word) {
    const int number = parse_integer(word);
    if (number < least || number > most) reject("{} is not from {} to {}", word, least, most);
    return number;
  });
}

Binding workers(int& field) {
  static constexpr int kMostWorkers = 10'000;
  return single(field, "N", std::to_string(field), [usual = field](const std::string& word) {
    const int number = parse_integer(word);
    if (number > kMostWorkers) reject("{} is more than {}", word, kMostWorkers);
    return number <= 0 ? usual : number;
  });
}

Binding rate(double& field) {
  return single(field, "N", "0", [](const std::string& word) { return std::max(0.0, parse_number(word)); });
}

Binding burst(int& field) {
  return single(field, "N", "0", [](const std::string& word) { return std::max(0, parse_integer(word)); });
}

Binding fraction(double& field, bool ends_allowed) {
  return single(field, "FRACTION", fmt::format("{}", field), [ends_allowed](const std::string& word) {
    const double number = parse_number(word);
    if (number < 0 || number > 1 || (!ends_allowed && (number == 0 || number == 1))) {
      reject("{} is not between 0 and 1", word);
    }
    return number;
  });
}

Binding duration(base::Duration& field, base::Duration least) {
  return single(field, "TIME", format_duration(field), [least](const std::string& word) {
    const base::Duration time = parse_duration(word);
    if (time < least) reject("{} is less than {}", word, format_duration(least));
    return time;
  });
}

Binding period(base::Duration& field) {
  return single(field, "TIME", format_duration(field), [usual = field](const std::string& word) {
    const base::Duration time = parse_duration(word);
    if (time.count() < 0) reject("{} is less than 0s", word);
    return time.count() == 0 ? usual : time;
  });
}

Binding retry_delay(base::Duration& field) {
  return single(field, "TIME", format_duration(field), [usual = field](const std::string& word) {
    const base::Duration time = parse_duration(word);
    return time.count() <= 0 ? usual : time;
  });
}

Binding address(Settings::Address& field) {
  return single(field, "HOST:PORT", fmt::format("{}:{}", field.host, field.port), parse_address);
}

Binding log_format(base::log::Format& field) {
  return single(field, "text|json", "text", [](const std::string& word) {
    if (word != "text" && word != "json") reject("\"{}\" is neither text nor json", word);
    return word == "json" ? base::log::Format::json : base::log::Format::text;
  });
}

Binding reported_secrets(Settings::Hub& hub) {
  return {.shape = Shape::list, .placeholder = "A,B", .default_text = "None", .set = [&hub](const Given& given) {
            for (const auto& word : given.words)
              check_known(word, {"KubeCredentials", "KubeImpersonator", "None"}, given);
            hub.report_credentials = lists(given, "KubeCredentials");
            hub.report_impersonator = lists(given, "KubeImpersonator");
          }};
}

Binding controllers(Settings::Controllers& controllers) {
  return {.shape = Shape::list, .placeholder = "A,-B", .default_text = "*", .set = [&controllers](const Given& given) {
            const std::map<std::string, bool*> fields{{"clusterStatus", &controllers.cluster_status},
                                                      {"execution", &controllers.execution},
                                                      {"workStatus", &controllers.work_status},
                                                      {"serviceExport", &controllers.service_export},
                                                      {"endpointsliceCollect", &controllers.endpointslice_collect},
                                                      {"certRotation", &controllers.cert_rotation}};
            std::vector<std::string> names;
            for (const auto& [name, field] : fields) {
              names.push_back(name);
              *field = controller_is_on(given, name);
            }
            for (const std::string& word : given.words) {
              if (word != "*") check_known(word.substr(word.starts_with('-') ? 1 : 0), names, given);
            }
          }};
}

Binding feature_gates(Settings::Features& features) {
  return {.shape = Shape::switches, .placeholder = "NAME=BOOL,...", .set = [&features](const Given& given) {
            const auto gates = parse_gates(given);
            const auto settle = [&gates](bool& field, const char* stage, const char* name) {
              if (gates.contains(stage)) field = gates.at(stage);
              if (gates.contains(name)) field = gates.at(name);
            };
            settle(features.multi_cluster_service, "AllAlpha", "MultiClusterService");
            settle(features.resource_quota_estimate, "AllAlpha", "ResourceQuotaEstimate");
            settle(features.resource_models, "AllBeta", "CustomizedClusterResourceModeling");
          }};
}

Binding ignored(Shape shape) {
  return {.shape = shape, .placeholder = shape == Shape::boolean ? "" : "TEXT", .set = [](const Given&) {}};
}

Binding scope_namespaces(kube::Scope::Patterns& field) { return patterns(field, require_namespace_pattern); }

Binding scope_kinds(kube::Scope::Patterns& field) { return patterns(field, require_kind_pattern); }

Binding change_windows(std::vector<ChangeWindow>& field) {
  return {.shape = Shape::tree, .placeholder = "YAML", .set = [&field](const Given& given) {
            field = parse_change_windows(given.words.empty() ? given.tree : tree_in(given.words.front()));
          }};
}

}  // namespace config::bind
