#pragma once

#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "kube/selector.hpp"
#include "policy/source.hpp"

namespace policy {

// Which clusters a placement, a weight or an override rule is for. An absent one is for all.
class ClusterAffinity {
 public:
  // Throws base::Error.
  explicit ClusterAffinity(const Part& affinity);

  // Empty if the cluster fits.
  [[nodiscard]] std::string why_not(const Json& cluster) const;
  [[nodiscard]] bool fits(const Json& cluster) const { return why_not(cluster).empty(); }
  [[nodiscard]] const std::set<std::string, std::less<>>& names() const { return names_; }
  [[nodiscard]] bool excludes(std::string_view name) const { return excluded_.contains(name); }

 private:
  std::set<std::string, std::less<>> names_;
  std::set<std::string, std::less<>> excluded_;
  kube::Selector labels_;
  base::Array fields_;
};

enum class Exactness : std::uint8_t { kind, labels, name };

struct Match {
  // Counted in the order of SelectorIndex::add().
  std::size_t policy;
  Exactness exactness;
};

// Finds the policies that select an object without looking at those that name another, or need a label that it lacks.
class SelectorIndex {
 public:
  // A policy without selectors selects all within its reach. Throws base::Error.
  void add(const Source& policy);
  // Each policy once, with its most exact selector.
  [[nodiscard]] std::vector<Match> matches(const Json& object) const;
  // The selectors that select none of these.
  [[nodiscard]] std::vector<Part> idle_selectors(const std::vector<Source>& templates) const;

 private:
  struct Entry {
    Match match;
    kube::Selector labels;
    Part written;
  };

  // By a label that the entries need, as "key=value" or "key"; under "" if they need none. Numbers are into entries_.
  using Shelf = std::unordered_map<std::string, std::vector<std::size_t>>;

  void shelve(const std::string& key, Entry entry, const Json& label_selector);
  // Gives `visit` the number of each entry that selects the object, perhaps more than once.
  void for_each_match(const Json& object, const std::function<void(std::size_t)>& visit) const;

  std::vector<Entry> entries_;
  std::unordered_map<std::string, Shelf> shelves_;
  std::size_t policies_ = 0;
};

}  // namespace policy
