#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "kube/list.hpp"
#include "kube/selector.hpp"

// How `publish` and `fleet` reach a hub and read what it has.
namespace cli {

// `--karmada-kubeconfig`, `--karmada-context` and `--clusters`, and after them a command's own.
std::vector<Option> with_hub_options(const std::vector<Option>& own);

// From the flags, else as kubectl would. Throws config::ConfigError.
kube::Endpoint operators_endpoint(const Arguments& arguments);

// What `--clusters` says.
class ClusterChoice {
 public:
  // Throws config::ConfigError.
  explicit ClusterChoice(const Arguments& arguments);

  [[nodiscard]] bool is_given() const { return !text_.empty(); }
  [[nodiscard]] bool takes(const base::Json& cluster) const { return selector_.matches_labels_of(cluster); }
  // Throws base::Error.
  [[noreturn]] void refuse_for_matching_none() const;

 private:
  std::string text_;
  kube::Selector selector_;
};

// Of one of the hub's kinds, whose plurals all end in a plain "s".
std::string hub_path(std::string_view api_version, std::string_view kind, std::string_view ns = {},
                     std::string_view name = {});

// Gives the last page's reply. Throws base::Error, naming the kind.
base::Task<kube::Reply> list_on_hub(kube::Client& hub, std::string_view kind, kube::Selection selection,
                                    kube::ItemHandler each);

// What covers the Works in these namespaces: one for each if they are few, else one for the whole hub.
std::vector<kube::Selection> work_selections(const std::set<std::string>& namespaces, const std::string& labels = {});

}  // namespace cli
