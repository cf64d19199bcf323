#include "cluster/pause_lease.hpp"

#include "cluster/system_objects.hpp"
#include "kube/object.hpp"

namespace cluster {
namespace {

constexpr std::string_view kPauseList = "worksync.io/pauses";
constexpr std::string_view kConfirmedPauses = "worksync.io/confirmed-pauses";

std::string confirmation_of(const base::Json& lease, Confirmation state) {
  return fmt::format("{} {:016x}", state == Confirmation::holding ? "holding" : "noticed",
                     base::hash_text(kube::annotation(lease, kPauseList)));
}

}  // namespace

std::string Pause::describe() const {
  return fmt::format("{} paused at the site{}{}{}{}", work.empty() ? "All Works are" : "It is",
                     since ? " since " + base::timestamp(*since) : "", until ? " until " + base::timestamp(*until) : "",
                     reason.empty() ? "" : ": ", reason);
}

base::Json Pause::to_json() const {
  return base::Object{{"work", work},
                      {"reason", reason},
                      {"since", since ? base::timestamp(*since) : ""},
                      {"until", until ? base::micro_timestamp(*until) : ""}};
}

// A cluster's name has no dot, so this is no cluster's leader Lease.
PauseLease::PauseLease(std::string_view cluster, std::string lease_namespace)
    : ns(std::move(lease_namespace)), name(fmt::format("worksync-{}.pauses", cluster)) {}

base::Task<base::Json> PauseLease::read(kube::Client& member) const {
  const kube::Reply reply = co_await member.get(path());
  if (reply.object_missing()) co_return nullptr;
  require(reply, "read the pauses in the member");
  co_return reply.json();
}

base::Task<base::Json> PauseLease::write(kube::Client& member, base::Json lease, std::vector<Pause> pauses) const {
  const bool is_new = lease.is_null();
  if (is_new) lease = kube::new_object("coordination.k8s.io/v1", "Lease", ns, name);
  base::Array list;
  for (const Pause& pause : pauses) list.push_back(pause.to_json());
  kube::set_annotation(lease, kPauseList, base::to_json(list));
  base::erase(lease, {"metadata", "annotations", kConfirmedPauses});
  const kube::Reply reply = co_await (is_new ? member.post(path(false), lease) : member.put(path(), lease));
  if (reply.lost_race()) co_return nullptr;
  require(reply, "write the pauses in the member");
  co_return reply.json();
}

base::Task<kube::Reply> PauseLease::confirm(kube::Client& member, base::Json lease, Confirmation state) const {
  kube::set_annotation(lease, kConfirmedPauses, confirmation_of(lease, state));
  return member.put(path(), lease);
}

std::vector<Pause> pauses_in(const base::Json& lease, base::WallTime now) {
  std::vector<Pause> pauses;
  const auto text = kube::annotation(lease, kPauseList);
  if (text.empty()) return pauses;
  const base::Json list = base::parse_json_or_null(text);
  if (!list.is_array())
    return {{.reason = fmt::format("{} on the Lease {} cannot be read", kPauseList, kube::name_of(lease))}};
  for (const auto& each : base::items(list)) {
    Pause pause{.work = std::string(base::text(each, {"work"})),
                .reason = std::string(base::text(each, {"reason"})),
                .since = base::parse_timestamp(base::text(each, {"since"})),
                .until = base::parse_timestamp(base::text(each, {"until"}))};
    if (!pause.until || now < *pause.until) pauses.push_back(std::move(pause));
  }
  return pauses;
}

Confirmation confirmation_in(const base::Json& lease) {
  if (kube::annotation(lease, kPauseList).empty()) return Confirmation::holding;
  for (const Confirmation state : {Confirmation::holding, Confirmation::noticed}) {
    if (kube::annotation(lease, kConfirmedPauses) == confirmation_of(lease, state)) return state;
  }
  return Confirmation::none;
}

}  // namespace cluster
