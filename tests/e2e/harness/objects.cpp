#include "tests/e2e/harness/objects.hpp"

#include "work/keys.hpp"

namespace e2e {

Json merged(Json object, const Json& patch) {
  if (!patch.is_object()) return patch;
  for (const auto& [key, value] : patch.get_object()) {
    if (value.is_null()) {
      base::erase(object, {key});
    } else {
      Json& place = base::ensure(object, {key});
      place = merged(place, value);
    }
  }
  return object;
}

Json annotated(Json object, std::string_view key, std::string_view value) {
  kube::set_annotation(object, key, value);
  return object;
}

Json overwriting(Json manifest) { return annotated(std::move(manifest), work::kConflictResolution, "overwrite"); }

Json namespace_object(std::string_view name) { return kube::new_object("v1", "Namespace", "", name); }

Json window_opening_in(std::chrono::seconds time) {
  const auto clock = [](base::WallTime moment) { return base::timestamp(moment).substr(11, 5); };
  const auto opens = base::wall_now() + time;
  return base::Array{
      base::Object{{"from", clock(opens)}, {"to", clock(opens + std::chrono::hours(1))}, {"timeZone", "UTC"}}};
}

std::string condition_status(const Json& object, std::string_view type) {
  return std::string(base::text(kube::condition(object, type), {"status"}));
}

std::string condition_reason(const Json& object, std::string_view type) {
  return std::string(base::text(kube::condition(object, type), {"reason"}));
}

std::string condition_message(const Json& object, std::string_view type) {
  return std::string(base::text(kube::condition(object, type), {"message"}));
}

bool is_judged(const Json& work, std::string_view status) {
  const Json& applied = kube::condition(work, "Applied");
  return base::text(applied, {"status"}) == status &&
         base::at(applied, {"observedGeneration"}) == base::at(work, {"metadata", "generation"});
}

Json manifest_status(const Json& work, int ordinal) {
  for (const Json& entry : base::items(work, {"status", "manifestStatuses"})) {
    if (base::integer(entry, {"identifier", "ordinal"}, -1) == ordinal) return entry;
  }
  return nullptr;
}

}  // namespace e2e
