#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/list.hpp"
#include "kube/selector.hpp"

// How `publish` and `fleet` read what a hub has.
namespace hub {

// What `--clusters` says.
struct ClusterChoice {
  std::string text;
  kube::Selector selector;

  [[nodiscard]] bool is_given() const { return !text.empty(); }
  [[nodiscard]] bool takes(const base::Json& cluster) const { return selector.matches_labels_of(cluster); }
  // Throws base::Error.
  [[noreturn]] void refuse_for_matching_none() const;
};

// Of one of the hub's kinds, whose plurals all end in a plain "s".
std::string hub_path(std::string_view api_version, std::string_view kind, std::string_view ns = {},
                     std::string_view name = {});

// Tries again for some seconds while the hub is busy or failing.
base::Task<kube::Reply> send_to_hub(kube::Client& hub, kube::Request request);

// Tries again likewise, so `each` may see an item twice. Gives the last page's reply. Throws base::Error, naming the
// kind.
base::Task<kube::Reply> list_on_hub(kube::Client& hub, std::string_view kind, kube::Selection selection,
                                    kube::ItemHandler each);

// What covers the Works in these namespaces: one for each if they are few, else one for the whole hub.
std::vector<kube::Selection> work_selections(const std::set<std::string>& namespaces, const std::string& labels = {});

}  // namespace hub
