#include "policy/substitution.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/field_types.hpp"
#include "policy/shape.hpp"

namespace policy {
namespace {

std::string text_of_value(const Json& value) {
  return value.is_string() ? std::string(base::text(value)) : base::to_json(value);
}

auto type_and_name_of(const Json& object) {
  return std::pair(std::string(kube::api_version_of(object)), kube::ObjectKey::of(object));
}

}  // namespace

Json Substitution::fill_template(const Source& source, const std::vector<Blank>& blanks) {
  Json object = fill(Part(source), blanks);
  if (used_.empty() || !faults_.empty()) return object;
  if (const auto misfit = first_misfit(object)) faults_.push_back(source.say(misfit->pointer, misfit->cause));
  return object;
}

void Substitution::apply(const Rule& rule, Json& manifest) {
  Json filled;
  if (!rule.blanks.empty()) filled = fill(rule.written["overriders"], rule.blanks);
  if (!faults_.empty()) return;
  try {
    if (rule.blanks.empty()) return run(rule, rule.overriders, manifest);
    const Part written = rule.written["overriders"];
    conform_filled_overriders(written, filled);
    run(rule, read_overriders(written.holding(filled), rule.author), manifest);
    if (const auto misfit = first_misfit(manifest)) {
      written.refuse(
          fmt::format("failed on {}: {} {}", kube::ObjectKey::of(manifest).describe(), misfit->pointer, misfit->cause));
    }
  } catch (const base::Error& error) {
    if (used_.empty()) throw;
    std::string fault = without_hidden_values(error.what());
    // Quotes around the reference would change nothing.
    if (!rule.blanks.empty() && fault.ends_with("put it in quotes")) fault += " in the table";
    faults_.push_back(std::move(fault));
  }
}

void Substitution::run(const Rule& rule, const std::vector<Overrider>& overriders, Json& manifest) {
  for (const auto& overrider : overriders) {
    if (!used_.empty() && overrider.name == "fieldOverrider") require_spellings_kept(overrider, manifest);
    const bool varies =
        !rule.blanks.empty() && std::ranges::count(base::items(rule.written.value(), {"overriders", overrider.name}),
                                                   overrider.entry.value()) == 0;
    const auto identity = varies ? std::optional(type_and_name_of(manifest)) : std::nullopt;
    const Json before = explanation_ != nullptr ? manifest : Json();
    overrider.apply(manifest);
    if (identity && identity != type_and_name_of(manifest))
      overrider.entry.refuse("an object's apiVersion, kind, namespace and name cannot vary by site");
    if (explanation_ != nullptr) explanation_->add_step(overrider, before, manifest, uses_hidden_);
  }
  if (kube::api_version_of(manifest).empty() || kube::kind_of(manifest).empty() || kube::name_of(manifest).empty())
    rule.written.refuse("leaves an object without its apiVersion, kind or name");
}

// A fieldOverrider parses the YAML in a string and prints it again, which would turn a value `004` there into 4.
void Substitution::require_spellings_kept(const Overrider& overrider, const Json& manifest) const {
  const auto path = base::parse_pointer(overrider.entry["fieldPath"].text());
  const Json* field = path ? base::find_at(manifest, *path) : nullptr;
  if (field == nullptr || !overrider.entry["yaml"].has_items()) return;
  for (const auto& [name, value] : used_) {
    if (!value->is_string() || base::text(*value).empty() || !is_respelt_by_yaml(base::text(*value))) continue;
    if (!base::has_plain_scalar(base::text(*field), base::text(*value))) continue;
    overrider.entry.refuse(
        fmt::format("would change the spelling of the value {}; in {} of {}, put its reference in quotes", name,
                    overrider.entry["fieldPath"].text(), kube::ObjectKey::of(manifest).describe()));
  }
}

Json Substitution::fill(const Part& written, const std::vector<Blank>& blanks) {
  Json filled = written.value();
  for (const Blank& blank : blanks) *base::find_at(filled, blank.path) = fill_blank(written.source(), blank);
  return filled;
}

Json Substitution::fill_blank(const Source& source, const Blank& blank) {
  const auto fault = [&](std::string_view cause) {
    faults_.push_back(source.say(blank.pointer, cause));
    return Json();
  };
  std::string text;
  for (const auto& piece : blank.pieces) {
    if (!piece.is_name) text += piece.text;
    const Json* value = piece.is_name ? value_for(piece.text, source, blank) : nullptr;
    if (value == nullptr) continue;
    const std::string spelt = text_of_value(*value);
    bytes_ += spelt.size();
    if (bytes_ > base::kMaxObjectBytes)
      return fault(fmt::format("the values are larger than the limit of {} MiB", base::kMaxObjectBytes >> 20));
    if (base::too_deep(*value, base::kMaxDepth - blank.path.size()))
      return fault(
          fmt::format("the value {} would be nested deeper than the limit of {}", piece.text, base::kMaxDepth));
    if (blank.pieces.size() == 1) return *value;
    if (value->is_structured())
      return fault(fmt::format("the value {} is a map or a list, so its reference must stand alone", piece.text));
    text += spelt;
  }
  return Json(text);
}

const Json* Substitution::value_for(const std::string& name, const Source& source, const Blank& blank) {
  const bool is_site_name = name == kSiteNameValue;
  const SiteValues::Value* found = values_.find(base::text(site_), name);
  if (found == nullptr && !is_site_name) {
    faults_.push_back(source.say(
        blank.pointer, values_.has_table()
                           ? fmt::format("the value {} is missing from the SiteValues table, and has no default", name)
                           : fmt::format("the value {} needs a SiteValues table, and the input has none; for the text "
                                         "itself, write ${}",
                                         name, kReferenceOpening)));
    return nullptr;
  }
  const Json* value = is_site_name ? &site_ : &found->json;
  const bool is_hidden = hidden_.contains(name);
  uses_hidden_ |= is_hidden;
  if (used_.emplace(name, value).second && explanation_ != nullptr)
    explanation_->add_value(name, *value, is_site_name ? "" : values_.where(found->place), is_hidden);
  return value;
}

std::string Substitution::without_hidden_values(std::string message) const {
  // An overrider that fails quotes at most the text that it was given, between quotation marks.
  const auto first = message.find('"');
  const auto last = message.rfind('"');
  if (uses_hidden_ && first != last) message.replace(first, last - first + 1, "(hidden)");
  return message;
}

void SiteFaults::add(std::string_view site, const Warnings& faults) {
  for (const auto& fault : faults) sites_by_fault_[fault].emplace(site);
}

void SiteFaults::refuse() const {
  constexpr std::size_t kMostFaultsNamed = 10;
  std::map<std::set<std::string>, std::vector<std::string>> faults_by_sites;
  for (const auto& [fault, sites] : sites_by_fault_) faults_by_sites[sites].push_back(fault);
  std::vector<std::string> lines;
  for (auto& [sites, faults] : faults_by_sites) {
    if (const std::size_t count = faults.size(); count > kMostFaultsNamed) {
      faults.resize(kMostFaultsNamed);
      faults.push_back(fmt::format("and {} more", count - kMostFaultsNamed));
    }
    std::ranges::move(faults, std::back_inserter(lines));
    lines.push_back(base::printable(fmt::format(
        "for {} {}", sites.size() == 1 ? "the site" : fmt::format("{} sites:", sites.size()), fmt::join(sites, ", "))));
  }
  base::fail("{}", fmt::join(lines, "\n"));
}

}  // namespace policy
