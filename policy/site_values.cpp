#include "policy/site_values.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/yaml_scalar.hpp"
#include "base/yaml_tree.hpp"
#include "kube/selector.hpp"
#include "policy/references.hpp"

namespace policy {
namespace {

constexpr std::string_view kTableApiVersion = "worksync.io/v1alpha1";
constexpr std::string_view kTableKind = "SiteValues";

}  // namespace

// Reads the YAML tree and not the parsed object, which has lost spellings, repeated keys and lines.
class SiteValues::Reader {
 public:
  using Node = base::YamlTree::Node;
  using Kind = base::YamlTree::Kind;

  Reader(SiteValues& into, const base::YamlTree& tree) : into_(into), tree_(tree) {}

  void read_table(const Node& table) {
    for (const auto& [field, entry] : entries_of(table, "")) {
      if (field == "defaults") {
        read_row(*entry.value, "defaults", into_.defaults_);
      } else if (field == "sites") {
        read_sites(*entry.value);
      } else if (field != "apiVersion" && field != "kind" && field != "metadata") {
        refuse(*entry.key, field, "unknown field; the fields here are apiVersion, kind, metadata, defaults, sites");
      }
    }
  }

 private:
  struct Entry {
    const Node* key;
    const Node* value;
    // As `b` in `{text: a, b}`. Such a key is the rest of a value, so no message may quote it.
    bool follows_a_comma = false;
  };
  // Keys are text as it was typed, so the site `no` and the site `004` keep their names.
  using Entries = std::map<std::string_view, Entry>;

  [[nodiscard]] Entries entries_of(const Node& map, std::string_view path) const {
    if (is_null(map)) return {};
    if (map.kind != Kind::map) refuse(map, path, "must be a map");
    Entries entries;
    std::vector<const Node*> merged;
    const auto children = tree_.children(map);
    for (std::size_t i = 0; i + 1 < children.size(); i += 2) {
      const Node& key = children[i];
      const Node& value = children[i + 1];
      if (key.kind == Kind::plain && tree_.text(key) == "<<") {
        for (const Node& each : value.kind == Kind::list ? tree_.children(value) : std::span(&value, 1))
          merged.push_back(&each);
        continue;
      }
      const bool follows_a_comma = i > 0 && key.line == children[i - 1].line && is_null(value) && value.size == 0;
      const auto [first, fresh] = entries.emplace(tree_.text(key), Entry{&key, &value, follows_a_comma});
      if (!fresh && !follows_a_comma) {
        refuse(key, path,
               fmt::format("{} is written twice, first on line {}", base::shortened(tree_.text(key), 80),
                           first->second.key->line));
      }
    }
    for (const Node* each : merged) entries.merge(entries_of(*each, path));
    return entries;
  }

  void read_sites(const Node& sites) {
    for (const auto& [site, entry] : entries_of(sites, "sites")) {
      if (!kube::is_dns_label(site))
        refuse(*entry.key, "sites", "a site's name must be that of its Cluster: lower-case letters, digits and dashes");
      Row& row = into_.sites_.try_emplace(std::string(site), Row{.place = place_of(*entry.key)}).first->second;
      read_row(*entry.value, std::string("sites.").append(site), row);
    }
  }

  void read_row(const Node& written, const std::string& path, Row& row) {
    for (const auto& [name, entry] : entries_of(written, path)) {
      const Node& key = *entry.key;
      if (entry.follows_a_comma) refuse(key, path, "a name has no value; put a value that has a comma in quotes");
      if (!is_value_name(name))
        refuse(key, path,
               fmt::format("a value's name must be of {} with a colon and a space after it", kValueNameRule));
      const std::string inner = path + "." + std::string(name);
      if (name == kSiteNameValue) refuse(key, inner, "${site:name} is always the site's own name; call this otherwise");
      if (is_null(*entry.value)) refuse(key, inner, "has no value; write \"\" for an empty one, or leave it out");
      Value value{value_of(*entry.value, inner), place_of(key)};
      const auto earlier = row.values.find(name);
      if (earlier != row.values.end() && earlier->second.json != value.json)
        refuse(key, inner, "differs from the value at " + into_.where(earlier->second.place));
      row.values.emplace(name, std::move(value));
    }
  }

  [[nodiscard]] Json value_of(const Node& node, const std::string& path) const {
    if (is_null(node)) return nullptr;
    if (node.kind == Kind::map) {
      base::Object map;
      for (const auto& [key, entry] : entries_of(node, path)) map[key] = value_of(*entry.value, path);
      return map;
    }
    if (node.kind == Kind::list) {
      base::Array list;
      for (const Node& item : tree_.children(node)) list.push_back(value_of(item, path));
      return list;
    }
    const std::string_view text = tree_.text(node);
    if (node.kind == Kind::binary) return Json(base::from_base64(text).value_or(""));
    if (node.kind == Kind::string) return Json(text);
    Json typed = base::typed_scalar(text);
    // `True` can only mean the boolean, while `NO` may be a country.
    if (is_respelt_by_yaml(text) && !(typed.is_bool() && base::lower(text) == base::to_json(typed))) {
      refuse(node, path,
             typed.is_bool() ? "YAML reads this word as a boolean; put it in quotes, or write true or false"
                             : "YAML reads this as a number, and would change its spelling; put it in quotes");
    }
    return typed;
  }

  [[nodiscard]] bool is_null(const Node& node) const {
    return node.kind == Kind::null || (node.kind == Kind::plain && base::typed_scalar(tree_.text(node)).is_null());
  }

  [[nodiscard]] Place place_of(const Node& node) const { return {into_.tables_.size() - 1, node.line}; }

  [[noreturn]] void refuse(const Node& node, std::string_view path, std::string_view cause) const {
    throw base::Error(
        into_.say(place_of(node), fmt::format("{}{}{}", base::shortened(path, 300), path.empty() ? "" : ": ", cause)));
  }

  SiteValues& into_;
  const base::YamlTree& tree_;
};

bool SiteValues::is_table(const Source& source) {
  const auto api_version = kube::api_version_of(source.object);
  const auto kind = kube::kind_of(source.object);
  const bool has_our_group = base::lower(api_version).starts_with("worksync.io/");
  const bool has_rows =
      base::fields(source.object).contains("sites") || base::fields(source.object).contains("defaults");
  if (!has_our_group && !(has_rows && base::lower(kind).starts_with("sitevalue"))) return false;
  if (api_version != kTableApiVersion) source.refuse("/apiVersion", fmt::format("must be {}", kTableApiVersion));
  if (kind != kTableKind) source.refuse("/kind", fmt::format("must be {}", kTableKind));
  return true;
}

void SiteValues::add(const Source& table) {
  const auto* root = table.document.tree ? table.document.tree->find(table.document.index, table.place).node : nullptr;
  if (root == nullptr) table.refuse("", "must be written out, and not merged into its List");
  tables_.push_back({table.file, table.title()});
  Reader(*this, *table.document.tree).read_table(*root);
}

const SiteValues::Value* SiteValues::find(std::string_view site, std::string_view name) const {
  const auto own = sites_.find(site);
  for (const Row* row : {own == sites_.end() ? &defaults_ : &own->second, &defaults_}) {
    if (const auto found = row->values.find(name); found != row->values.end()) return &found->second;
  }
  return nullptr;
}

std::string SiteValues::where(Place place) const { return fmt::format("{}:{}", tables_[place.table].file, place.line); }

std::string SiteValues::say(Place place, std::string_view remark) const {
  return base::printable(fmt::format("{}: {}: {}", where(place), tables_[place.table].title, remark));
}

bool is_respelt_by_yaml(std::string_view plain) {
  const Json typed = base::typed_scalar(plain);
  if (typed.is_double() && !std::isfinite(typed.get_double())) return true;
  return !typed.is_string() && base::to_json(typed) != plain;
}

}  // namespace policy
