#pragma once

#include <map>
#include <set>
#include <string>

#include "policy/explanation.hpp"
#include "policy/overrides.hpp"
#include "policy/site_values.hpp"

namespace policy {

using ValueNames = std::set<std::string, std::less<>>;

// One site's values on their way into one object. Only what the user wrote is searched for references, so a value is
// never expanded. A fault does not throw, so that one run finds every value that is missing; after a fault the object
// is of no use.
class Substitution {
 public:
  // No message or explanation shows a value that is among `hidden`.
  Substitution(const SiteValues& values, const ValueNames& hidden, std::string_view site,
               Explanation* explanation = nullptr)
      : values_(values), hidden_(hidden), site_(site), explanation_(explanation) {}

  // `blanks` are those of the whole template.
  Json fill_template(const Source& source, const std::vector<Blank>& blanks);
  // Throws base::Error only if the rule fails on an object that no value has gone into.
  void apply(const Rule& rule, Json& manifest);

  // Each names a file and a line, and not the site.
  [[nodiscard]] const Warnings& faults() const { return faults_; }

 private:
  Json fill(const Part& written, const std::vector<Blank>& blanks);
  Json fill_blank(const Source& source, const Blank& blank);
  // Null if the site has none.
  const Json* value_for(const std::string& name, const Source& source, const Blank& blank);
  void run(const Rule& rule, const std::vector<Overrider>& overriders, Json& manifest);
  void require_spellings_kept(const Overrider& overrider, const Json& manifest) const;
  [[nodiscard]] std::string without_hidden_values(std::string message) const;

  const SiteValues& values_;
  const ValueNames& hidden_;
  const Json site_;
  Explanation* explanation_;
  // The values that have gone into the object.
  std::map<std::string_view, const Json*> used_;
  bool uses_hidden_ = false;
  std::size_t bytes_ = 0;
  Warnings faults_;
};

// The faults of several sites, as one message.
class SiteFaults {
 public:
  void add(std::string_view site, const Warnings& faults);
  // Throws base::Error, which names every site.
  [[noreturn]] void refuse() const;

 private:
  std::map<std::string, std::set<std::string>> sites_by_fault_;
};

}  // namespace policy
