#include "release/list.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "base/error.hpp"
#include "kube/object.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace release {
namespace {

using base::Json;

constexpr std::size_t kShortDigestLength = 8;

base::Object digests_by_work(const std::vector<Member>& members) {
  base::Object digests(members.size());
  for (const Member& member : members) digests[member.work] = member.digest.hex();
  return digests;
}

}  // namespace

Digest List::id() const { return Digest::of(base::to_json(base::Array{Json(name), digests_by_work(members)})); }

std::string List::short_digest() const {
  return Digest::of(base::to_json(digests_by_work(members))).hex().substr(0, kShortDigestLength);
}

std::string to_text(const List& list) {
  base::Object json{{"site", list.site}, {"set", list.set}, {"name", list.name}, {"sequence", list.sequence}};
  if (list.trial) json["trialMilliseconds"] = list.trial->count();
  if (!list.suspended.empty()) json["suspended"] = base::Array(list.suspended.begin(), list.suspended.end());
  json["members"] = digests_by_work(list.members);
  return base::to_json(json);
}

List list_from(std::string_view text) {
  // Far beyond any trial, and small enough for arithmetic in nanoseconds.
  constexpr std::int64_t kLongestTrial = std::int64_t{1} << 40;
  const Json json = base::parse_json(text);
  const auto field = [&](std::string_view name) { return std::string(base::text(json, {name})); };
  List list{
      .site = field("site"), .set = field("set"), .name = field("name"), .sequence = base::integer(json, {"sequence"})};
  // A list without `members` must not pass for an empty one, which removes everything.
  if (list.site.empty() || list.set.empty() || list.name.empty() || !base::at(json, {"members"}).is_object())
    base::fail("it lacks its site, set, name or members");
  if (const auto trial = base::integer(json, {"trialMilliseconds"}); trial > 0)
    list.trial = base::Duration(std::min(trial, kLongestTrial));
  for (const auto& member : base::fields(json, {"members"}))
    list.members.push_back({member.key(), Digest::parse(base::text(member.value()))});
  std::ranges::sort(list.members, {}, &Member::work);
  for (const Json& work : base::items(json, {"suspended"})) list.suspended.emplace_back(base::text(work));
  return list;
}

std::string list_work_name(std::string_view set) {
  std::string plain;
  for (const char each : set) {
    if (absl::ascii_isalnum(each) || each == '-') plain += absl::ascii_tolower(each);
  }
  // The digest keeps apart sets that differ only in what a name cannot hold.
  return fmt::format("worksync-release-{}-{}", plain, Digest::of(set).hex().substr(0, kShortDigestLength));
}

std::string_view set_listed_by(const Json& work) {
  const auto set = kube::label(work, work::kReleaseOf);
  return !set.empty() && kube::name_of(work) == list_work_name(set) ? set : std::string_view();
}

Json list_work(std::string_view site, std::string_view set, base::Object data) {
  const std::string name = list_work_name(set);
  Json work = kube::new_object(work::kApiVersion, "Work", work::execution_space(site), name);
  kube::set_label(work, work::kReleaseOf, set);
  base::ensure(work, {"spec", "suspendDispatching"}) = true;
  Json holder = kube::new_object("v1", "ConfigMap", "default", name);
  base::ensure(holder, {"data"}) = std::move(data);
  base::ensure(work, {"spec", "workload", "manifests"}).emplace_array().push_back(std::move(holder));
  return work;
}

const Json& list_data(const Json& workload) {
  static const Json none;
  const auto& manifests = base::items(workload, {"manifests"});
  return manifests.empty() ? none : base::at(manifests.front(), {"data"});
}

Json to_status_entry(const Report& report, std::string_view set) {
  const base::Object identifier{{"ordinal", 0},          {"version", "v1"},        {"kind", "ConfigMap"},
                                {"resource", "release"}, {"namespace", "default"}, {"name", list_work_name(set)}};
  const base::Object status{{"running", report.running},          {"wanted", report.wanted},
                            {"state", report.state_name()},       {"cause", report.cause},
                            {"sequence", report.sequence},        {"needsNewList", report.needs_new_list},
                            {"allAsListed", report.all_as_listed}};
  return base::Object{{"identifier", identifier}, {"health", "Unknown"}, {"status", status}};
}

std::optional<Report> report_in(const Json& status) {
  const auto& entries = base::items(status, {"manifestStatuses"});
  if (entries.empty()) return std::nullopt;
  const Json& said = base::at(entries.front(), {"status"});
  const auto* state = std::ranges::find(Report::kStateNames, base::text(said, {"state"}));
  if (state == Report::kStateNames.end()) return std::nullopt;
  return Report{.running = std::string(base::text(said, {"running"})),
                .wanted = std::string(base::text(said, {"wanted"})),
                .state = static_cast<Report::State>(state - Report::kStateNames.begin()),
                .cause = std::string(base::text(said, {"cause"})),
                .sequence = base::integer(said, {"sequence"}),
                .needs_new_list = base::flag(said, {"needsNewList"}),
                .all_as_listed = base::flag(said, {"allAsListed"})};
}

}  // namespace release
