#include "controller/record_secrets.hpp"

#include "base/text.hpp"
#include "kube/object.hpp"
#include "release/digest.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;
using base::Task;

constexpr int kRecordFormat = 1;
// A Secret holds 1 MiB, and travels in base64.
constexpr std::size_t kMostPartBytes = 700 << 10;

std::string bytes_in(const Json& secret) {
  return base::from_base64(base::text(secret, {"data", "record"})).value_or("");
}

std::string name_of_part(std::string_view head, std::string_view bytes) {
  return fmt::format("{}.{}", head, release::Digest::of(bytes).hex().substr(0, 32));
}

}  // namespace

RecordSecrets::RecordSecrets(kube::Client& member, const config::Settings& settings)
    : member_(member), settings_(settings), head_name_(std::string(work::kRecordPrefix) + settings.cluster.name) {}

std::string RecordSecrets::path(std::string_view name) const {
  return kube::api_path("v1", "secrets", settings_.leader_election.ns, name);
}

kube::Selection RecordSecrets::selection() const {
  return {.path = path(), .labels = fmt::format("{}={}", work::kRecord, settings_.cluster.name), .metadata_only = true};
}

Json RecordSecrets::secret(std::string_view name, std::string_view bytes) const {
  Json made = kube::new_object("v1", "Secret", settings_.leader_election.ns, name);
  kube::set_label(made, work::kRecord, settings_.cluster.name);
  base::ensure(made, {"data", "record"}) = base::to_base64(bytes);
  return made;
}

store::Unpacked RecordSecrets::unpack(std::string_view bytes) const {
  try {
    return store::unpack_rows(bytes, keys_);
  } catch (const base::Error& error) {
    throw UnusableRecord(error.what());
  }
}

Task<Json> RecordSecrets::get(std::string name) {
  const kube::Reply reply = co_await member_.get(path(name));
  co_return reply.not_found() ? Json() : reply.json();
}

Task<kube::Reply> RecordSecrets::send(const char* method, std::string path, Json body) {
  return member_.send(
      {.method = method, .path = std::move(path), .body = base::to_json(body), .accept = kube::media::kMetadata});
}

Task<std::optional<RecordSecrets::Head>> RecordSecrets::read_head() {
  keys_ = store::read_keys(settings_.state_key_file);
  const Json found = co_await get(head_name_);
  head_version_ = kube::version_of(found);
  if (found.is_null()) co_return std::nullopt;
  store::Unpacked unpacked = unpack(bytes_in(found));
  Head head{.rows = std::move(unpacked.rows), .has_first_key = unpacked.has_first_key};
  Json about;
  try {
    store::each_row(head.rows, [&](std::string_view key, std::string_view value) {
      if (key == kHeadRow) about = base::parse_json(value);
    });
  } catch (const base::Error& error) {
    throw UnusableRecord(error.what());
  }
  if (base::integer(about, {"format"}) != kRecordFormat) throw UnusableRecord("it is not of a known format");
  head.sequence = base::integer(about, {"sequence"});
  head.has_contents = base::flag(about, {"contents"});
  for (const Json& parts : base::items(about, {"segments"})) {
    Segment& segment = head.segments.emplace_back();
    for (const Json& name : base::items(parts)) segment.emplace_back(base::text(name));
  }
  co_return head;
}

Task<std::string> RecordSecrets::read_segment(Segment segment) {
  std::string packed;
  for (const std::string& name : segment) {
    const Json part = co_await get(name);
    const std::string bytes = bytes_in(part);
    if (name_of_part(head_name_, bytes) != name)
      throw UnusableRecord(fmt::format("its Secret {} is missing or damaged", name));
    packed += bytes;
  }
  co_return unpack(packed).rows;
}

Task<RecordSecrets::Segment> RecordSecrets::write_segment(std::string rows) {
  const std::string packed = store::pack_rows(std::exchange(rows, {}), keys_);
  Segment segment;
  for (std::string_view left = packed; !left.empty();) {
    const std::string_view bytes = base::take_front(left, kMostPartBytes);
    const std::string name = segment.emplace_back(name_of_part(head_name_, bytes));
    Json part = secret(name, bytes);
    base::ensure(part, {"immutable"}) = true;
    kube::Reply reply = co_await send("POST", path(), part);
    if (reply.lost_race()) {
      // The same rows have been written before, and that Secret may be the one that was damaged.
      const Json there = co_await get(name);
      if (bytes_in(there) == bytes) continue;
      co_await remove(name);
      reply = co_await send("POST", path(), part);
    }
    reply.require_ok();
  }
  co_return segment;
}

Task<> RecordSecrets::write_head(Head head) {
  const Json about = base::Object{{"format", kRecordFormat},
                                  {"sequence", head.sequence},
                                  {"contents", head.has_contents},
                                  {"segments", boost::json::value_from(head.segments)}};
  store::append_row(head.rows, kHeadRow, base::to_json(about));
  Json made = secret(head_name_, store::pack_rows(head.rows, keys_));
  const bool exists = !head_version_.empty();
  if (exists) base::ensure(made, {"metadata", "resourceVersion"}) = head_version_;
  const kube::Reply reply = co_await send(exists ? "PUT" : "POST", exists ? path(head_name_) : path(), std::move(made));
  head_version_ = kube::version_of(reply.json());
}

Task<> RecordSecrets::remove_head() {
  if (head_version_.empty()) co_return;
  Json options;
  base::ensure(options, {"preconditions", "resourceVersion"}) = head_version_;
  const kube::Reply reply = co_await send("DELETE", path(head_name_), std::move(options));
  if (!reply.not_found()) reply.require_ok();
  head_version_.clear();
}

Task<> RecordSecrets::remove(std::string name) {
  const kube::Reply reply = co_await send("DELETE", path(name), base::Object());
  if (!reply.not_found()) reply.require_ok();
}

}  // namespace controller
