#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "policy/source.hpp"

namespace policy {

// `${site:name}` is the site's own name, and needs no table.
inline constexpr std::string_view kSiteNameValue = "name";

// All SiteValues tables of an input, as one. No message about a table quotes a value, since it may be a Secret's.
class SiteValues {
 public:
  // Where something was written.
  struct Place {
    std::size_t table = 0;
    int line = 0;
  };
  struct Value {
    Json json;
    Place place;
  };
  struct Row {
    std::map<std::string, Value, std::less<>> values;
    Place place;
  };

  // Whether the object is a table. Throws base::Error if it is a misspelt one, which as a template would show every
  // site's values to every other.
  static bool is_table(const Source& source);
  // Throws base::Error if the table is invalid, or disagrees with an earlier one.
  void add(const Source& table);

  [[nodiscard]] bool has_table() const { return !tables_.empty(); }
  // The site's own value, else the default, else null.
  [[nodiscard]] const Value* find(std::string_view site, std::string_view name) const;
  [[nodiscard]] const Row& defaults() const { return defaults_; }
  [[nodiscard]] const std::map<std::string, Row, std::less<>>& sites() const { return sites_; }

  // "file:line"
  [[nodiscard]] std::string where(Place place) const;
  // "file:line: SiteValues shops: remark"
  [[nodiscard]] std::string say(Place place, std::string_view remark) const;

 private:
  class Reader;
  struct Table {
    std::string file;
    std::string title;
  };

  std::vector<Table> tables_;
  Row defaults_;
  std::map<std::string, Row, std::less<>> sites_;
};

// Whether YAML reads this text, without quotes, as a number, boolean or null that is spelt otherwise.
bool is_respelt_by_yaml(std::string_view plain);

}  // namespace policy
