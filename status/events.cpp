#include "status/events.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"
#include "status/work_status.hpp"
#include "work/keys.hpp"

namespace status {
namespace {

using base::Json;

constexpr std::size_t kMostWaitingEvents = 500;
constexpr std::size_t kMostCountedEvents = 2000;
constexpr std::size_t kLongestEventMessage = 1024;

bool is_warning(const Event& event) { return event.reason.ends_with("Failed") || event.reason == kRolledBack; }

Json reference_to(std::string_view api_version, std::string_view kind, std::string_view ns, std::string_view name,
                  std::string_view uid) {
  base::Object subject{{"apiVersion", api_version}, {"kind", kind}, {"name", name}, {"uid", uid}};
  if (!ns.empty()) subject["namespace"] = ns;
  return subject;
}

// An Event's name must be a DNS name, which a ClusterRole's need not be.
std::string event_name(std::string_view subject, std::uint64_t identity) {
  const auto usable = std::min(subject.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-"), std::size_t{200});
  subject = subject.substr(0, usable);
  subject = subject.substr(0, subject.find_last_not_of('-') + 1);
  return fmt::format("{}.{:016x}", subject.empty() ? "worksync" : subject, identity);
}

Json first_occurrence(const Event& event, std::string_view ns, std::string_view name, std::string_view now) {
  Json made = kube::new_object("v1", "Event", ns, name);
  made.get_object().insert({{"involvedObject", event.subject},
                            {"type", is_warning(event) ? "Warning" : "Normal"},
                            {"reason", event.reason},
                            {"message", event.message},
                            {"reportingComponent", event.component},
                            {"count", 1},
                            {"firstTimestamp", now},
                            {"lastTimestamp", now}});
  base::ensure(made, {"source", "component"}) = event.component;
  return made;
}

}  // namespace

Json about_work(std::string_view ns, std::string_view name, std::string_view uid) {
  return reference_to(work::kApiVersion, "Work", ns, name, uid);
}

Json about_template(const Json& manifest) {
  const auto uid = kube::annotation(manifest, work::kTemplateUid);
  if (uid.empty()) return nullptr;
  return reference_to(kube::api_version_of(manifest), kube::kind_of(manifest), kube::namespace_of(manifest),
                      kube::name_of(manifest), uid);
}

void EventSink::raise(Event event) {
  if (event.subject.is_null() || (!is_warning(event) && !successes_too_)) return;
  event.message = base::shortened(event.message, kLongestEventMessage);
  if (waiting_.size() >= kMostWaitingEvents) waiting_.pop_front();
  waiting_.push_back(std::move(event));
  raised_.set();
}

base::Task<> EventSink::run() {
  for (;;) {
    while (waiting_.empty()) co_await raised_.wait();
    while (!hub_.link_up()) co_await retry_.pause(std::chrono::seconds(30));
    co_await base::sleep(pace_.reserve(base::Clock::now()));
    const Event event = std::move(waiting_.front());
    waiting_.pop_front();
    try {
      const kube::Reply reply = co_await send(event);
      // The hub may no longer have the template's namespace, or may have the Event already.
      if (!reply.unanswered() && !reply.not_found() && !reply.lost_race()) reply.require_ok();
      if (reply.ok()) retry_.succeeded();
    } catch (const base::Error& error) {
      retry_.failed(error);
    }
  }
}

base::Task<kube::Reply> EventSink::send(const Event& event) {
  const auto identity = base::hash_text(
      event.message,
      base::hash_text(event.reason, base::hash_json(event.subject) + base::hash_text(event.component) + salt_));
  const std::string name = event_name(base::text(event.subject, {"name"}), identity);
  const auto given_space = base::text(event.subject, {"namespace"});
  const auto ns = given_space.empty() ? std::string_view("default") : given_space;
  if (counts_.size() >= kMostCountedEvents) counts_.clear();
  const int count = ++counts_[identity];
  const std::string now = base::timestamp();

  if (count > 1) {
    const Json repeat = base::Object{{"count", count}, {"lastTimestamp", now}};
    kube::Request patch{.method = "PATCH",
                        .path = kube::api_path("v1", "events", ns, name),
                        .body = base::to_json(repeat),
                        .content_type = kube::media::kMergePatch,
                        .accept = kube::media::kMetadata};
    const kube::Reply patched = co_await hub_.send(std::move(patch));
    if (!patched.not_found()) co_return patched;
    // The earlier Event has expired.
    counts_[identity] = 1;
  }
  kube::Request create{.method = "POST",
                       .path = kube::api_path("v1", "events", ns),
                       .body = base::to_json(first_occurrence(event, ns, name, now)),
                       .accept = kube::media::kMetadata};
  const kube::Reply created = co_await hub_.send(std::move(create));
  co_return created;
}

}  // namespace status
