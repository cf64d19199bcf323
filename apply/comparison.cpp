#include "apply/comparison.hpp"

#include <algorithm>

#include <boost/range/adaptor/reversed.hpp>

#include "apply/list_matching.hpp"
#include "apply/managed_fields.hpp"

namespace apply {
namespace {

using base::Json;
using interpret::Retention;

// 0 if nothing of it counts.
std::uint64_t hash_without(const Json& value, const std::vector<const Json*>& left_out) {
  if (std::ranges::binary_search(left_out, &value)) return 0;
  if (base::fields(value).empty() && base::items(value).empty()) return base::hash_json(value);
  std::uint64_t hash = 0;
  for (const auto& field : base::fields(value)) {
    if (const auto part = hash_without(field.value(), left_out)) hash += base::hash_text(field.key(), part);
  }
  for (const auto& entry : base::items(value)) {
    if (const auto part = hash_without(entry, left_out)) hash = base::hash_text("entry", (3 * hash) + part);
  }
  return hash;
}

// False for an object's status and the server's bookkeeping. `parent` is a JSON pointer.
bool is_content(std::string_view parent, std::string_view key) {
  if (parent.empty()) return key != "status";
  return parent != "/metadata" || key == "labels" || key == "annotations" || key == "finalizers" ||
         key == "ownerReferences";
}

// A hash of the content of `live`, without the values in `left_out`, the maps and lists that hold nothing else, and the
// labels and annotations that `desired` lacks. It is stored, and a change to it costs one dry run for each object.
std::uint64_t fingerprint_of(const Json& live, const Json& desired, std::vector<const Json*> left_out) {
  left_out.push_back(base::find(live, {"status"}));
  for (const auto& field : base::fields(live, {"metadata"})) {
    if (!is_content("/metadata", field.key())) left_out.push_back(&field.value());
  }
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const auto& field : base::fields(live, {"metadata", map})) {
      if (base::find(desired, {"metadata", map, field.key()}) == nullptr) left_out.push_back(&field.value());
    }
  }
  std::ranges::sort(left_out);
  return hash_without(live, left_out);
}

// Past this, admission's work inside atomic values is replaced like the hub's own.
constexpr std::size_t kMostMutations = 256;

std::uint64_t mutation_at(std::uint64_t place, const Json* stated, const Json& live) {
  return base::hash_text("mutation", place + (3 * base::hash_json(live)) + (stated ? base::hash_json(*stated) : 0));
}

// One place in both objects.
struct Place {
  // Null: the manifest has nothing here.
  const Json* stated;
  const Json& live;
  FieldOwners owners;
  // Like a pointer, but the same wherever in its list an entry is.
  std::uint64_t hash;
  std::optional<Retention> retention;
  // Inside something that another manager made.
  bool foreign = false;
  // Set for an entry that the manifest's list lacks.
  std::optional<std::size_t> position;

  [[nodiscard]] std::uint64_t mutation() const { return mutation_at(hash, stated, live); }
};

const Json* stated_field(const Json* map, std::string_view key) {
  const Json* value = map != nullptr ? base::find(*map, {key}) : nullptr;
  return value != nullptr && !value->is_null() ? value : nullptr;
}

// "Cg==" is a line feed, which kubebuilder's templates send where a bundle is to be injected.
bool is_placeholder(const Json& stated) { return stated == Json("") || stated == Json("Cg=="); }

class Comparer {
 public:
  Comparer(const FieldRules& rules, const Mutations& known) : rules_(rules), known_(known) {}

  Comparison run(const Json& desired, const Json& live) && {
    visit_map({.stated = &desired, .live = live, .owners = FieldOwners(live), .hash = 0});
    for (const auto& field : rules_.ignored) members_.push_back(base::find_at(live, field));
    result_.fingerprint = fingerprint_of(live, desired, std::move(members_)) + overruled_;
    std::ranges::sort(result_.mutations);
    result_.mutations.resize(std::min(result_.mutations.size(), kMostMutations));
    return std::move(result_);
  }

 private:
  void visit(const Place& place) {
    if (is_retained(place)) return retain(place);
    if (place.stated == nullptr) return visit_unstated(place);
    if (place.stated->is_object() && place.live.is_object()) return visit_map(place);
    if (place.stated->is_array() && place.live.is_array()) return visit_list(place);
    if (!is_equivalent(*place.stated, place.live)) visit_changed(place);
  }

  [[nodiscard]] static bool is_retained(const Place& place) {
    if (!place.retention || place.retention == Retention::other_entries) return false;
    if (place.retention == Retention::always) return true;
    if (place.stated != nullptr && !is_placeholder(*place.stated)) return false;
    return place.retention == Retention::assigned || place.owners.writer() != Writer::us;
  }

  void retain(const Place& place) {
    add(place, Origin::controller);
    members_.push_back(&place.live);
    if (place.retention == Retention::always && place.stated != nullptr && *place.stated != place.live)
      note_overruled(*place.stated);
  }

  // An overruled value goes into the fingerprint, since the Work's message must follow it.
  void note_overruled(const Json& stated) {
    if (stated.is_structured() && is_blank(stated)) return;
    result_.altered.push_back(path_);
    overruled_ += base::hash_text(path_);
  }

  void visit_unstated(const Place& place) {
    if (place.live.is_null()) return members_.push_back(&place.live);
    const Writer writer = place.owners.writer();
    if (writer == Writer::nobody && !place.foreign) {
      members_.push_back(&place.live);
      return add(place, Origin::server);
    }
    if (is_known(place)) return add(place, Origin::server, true);
    // Of our own atomic values, only a map can have been empty, and filled by admission.
    const bool is_opened =
        !place.owners.is_leaf() || (writer == Writer::us && (place.live.is_object() || place.owners.is_inside_leaf()));
    const bool has_parts = place.retention == Retention::other_entries || (!place.position && is_opened);
    if (has_parts && !base::fields(place.live).empty()) return visit_map(place);
    if (has_parts && !base::items(place.live).empty()) return visit_list(place);

    if (writer != Writer::us) {
      if (rules_.shared && !place.owners.is_inside_leaf()) members_.push_back(&place.live);
      return add(place, Origin::others);
    }
    // What is left is ours: a default, or what the hub has withdrawn. Only here can admission hide among it.
    if (place.owners.is_inside_leaf()) note_unexplained(place);
  }

  void visit_changed(const Place& place) {
    if (!is_blank(*place.stated) || place.stated->is_bool()) result_.altered.push_back(path_);
    if (is_known(place)) return add(place, Origin::rewrite);
    result_.differs = true;
    if (place.owners.tracked() && place.owners.writer() == Writer::others) {
      result_.overwritten = true;
    } else {
      note_unexplained(place);
    }
  }

  void visit_missing(const Json& stated, std::optional<Retention> retention) {
    if (retention == Retention::always) {
      result_.additions.push_back({.origin = Origin::controller, .field = path_, .lost_by_apply = true});
      note_overruled(stated);
    } else if (!is_blank(stated)) {
      result_.missing.push_back(path_);
      result_.differs = true;
    }
  }

  void visit_map(const Place& place) {
    const std::size_t parent = path_.size();
    // Labels and annotations that the manifest lacks are judged by Karmada's record of them, not by their managers.
    const bool stated_keys_only = path_ == "/metadata/labels" || path_ == "/metadata/annotations";
    const bool foreign = place.stated == nullptr && (place.foreign || place.owners.made_by_others());
    for (const auto& field : base::fields(place.live)) {
      const Json* stated = stated_field(place.stated, field.key());
      if ((stated == nullptr && stated_keys_only) || !is_content(path_, field.key())) continue;
      path_ += base::pointer_step(field.key());
      visit({.stated = stated,
             .live = field.value(),
             .owners = place.owners.field(field.key()),
             .hash = base::hash_text(field.key(), place.hash),
             .retention = retention_of(field.key(), place),
             .foreign = foreign});
      path_.resize(parent);
    }
    if (place.stated == nullptr) return;
    for (const auto& field : base::fields(*place.stated)) {
      if (place.live.get_object().contains(field.key()) || !is_content(path_, field.key())) continue;
      path_ += base::pointer_step(field.key());
      visit_missing(field.value(), retention_of(field.key(), place));
      path_.resize(parent);
    }
  }

  void visit_list(const Place& place) {
    static const base::Array none;
    const base::Array& stated = place.stated != nullptr ? place.stated->get_array() : none;
    const base::Array& live = place.live.get_array();
    const bool is_shared = place.retention == Retention::other_entries;
    const auto hash_of = [&](const Json& entry) { return base::hash_text(base::text(entry, {"name"}), place.hash); };
    const auto stated_of = match_entries(stated, live, place.owners.list_keys(), [&](const Json& entry) {
      return place.owners.is_leaf() && !is_shared &&
             !std::ranges::binary_search(known_, mutation_at(hash_of(entry), nullptr, entry));
    });
    const auto owners = place.owners.entries(live);
    const auto entry_at = [&](std::size_t i) -> Place {
      return {.stated = stated_of[i] ? &stated[*stated_of[i]] : nullptr,
              .live = live[i],
              .owners = owners[i],
              .hash = hash_of(live[i]),
              .foreign = place.stated == nullptr && place.foreign};
    };
    // Insertions are noted before what lies deeper, which with_additions() relies on.
    std::vector<bool> found(stated.size());
    for (std::size_t i = 0, next = 0; i < live.size(); ++i) {
      if (stated_of[i]) {
        found[*stated_of[i]] = true;
        next = std::max(next, *stated_of[i] + 1);
        continue;
      }
      Place entry = entry_at(i);
      entry.position = next;
      if (!is_shared) {
        visit_unstated(entry);
      } else if (!is_withdrawn(entry)) {
        retain(entry);
      }
    }
    const std::size_t parent = path_.size();
    for (std::size_t i = 0; i < live.size(); ++i) {
      if (!stated_of[i]) continue;
      path_ += "/" + std::to_string(*stated_of[i]);
      visit(entry_at(i));
      path_.resize(parent);
    }
    for (std::size_t i = 0; i < stated.size(); ++i) {
      if (found[i]) continue;
      result_.missing.push_back(path_ + "/" + std::to_string(i));
      result_.differs = true;
    }
  }

  [[nodiscard]] bool is_withdrawn(const Place& entry) const {
    if (const Json* names = base::find(rules_.last_stated, {path_}))
      return std::ranges::count(base::items(*names), base::at(entry.live, {"name"})) > 0;
    return entry.owners.writer() == Writer::us && (rules_.hub_changed || !entry.owners.is_inside_leaf());
  }

  [[nodiscard]] std::optional<Retention> retention_of(std::string_view key, const Place& parent) const {
    const auto rule = std::ranges::find(rules_.retained, path_, &interpret::RetainedField::field);
    if (rule != rules_.retained.end()) return rule->retention;
    if (parent.retention == Retention::other_entries || key == "caBundle") return Retention::unless_stated;
    return std::nullopt;
  }

  bool is_known(const Place& place) {
    if (known_.empty() || !std::ranges::binary_search(known_, place.mutation())) return false;
    result_.mutations.push_back(place.mutation());
    return true;
  }

  void note_unexplained(const Place& place) {
    result_.unexplained = true;
    result_.mutations.push_back(place.mutation());
  }

  void add(const Place& place, Origin origin, bool remembered = false) {
    result_.additions.push_back({.origin = origin,
                                 .field = path_,
                                 .position = place.position,
                                 .value = &place.live,
                                 .mutation = place.mutation(),
                                 .lost_by_apply = place.stated != nullptr || place.owners.is_inside_leaf() ||
                                                  place.owners.writer() == Writer::us,
                                 .may_recur = origin == Origin::server && (remembered || place.position)});
  }

  const FieldRules& rules_;
  const Mutations& known_;
  Comparison result_;
  std::string path_;
  std::vector<const Json*> members_;
  std::uint64_t overruled_ = 0;
};

void insert_entry(Json& desired, const base::Pointer& field, std::size_t position, const Json& entry) {
  if (const Json* list = base::find_at(desired, field); list == nullptr || list->is_null())
    base::set_at(desired, field, base::Array());
  if (Json* list = base::find_at(desired, field); list != nullptr && list->is_array())
    list->get_array().insert(list->get_array().begin() + std::min(position, list->get_array().size()), entry);
}

}  // namespace

Comparison compare(const Json& desired, const Json& live, const FieldRules& rules, const Mutations& known) {
  return Comparer(rules, known).run(desired, live);
}

Json with_additions(Json desired, const Comparison& comparison, const std::function<bool(const Addition&)>& keep) {
  // Backwards, so that no insertion moves a place that is still to come.
  for (const Addition& each : boost::adaptors::reverse(comparison.additions)) {
    if (!keep(each)) continue;
    const base::Pointer field = base::parse_pointer(each.field).value();
    if (each.value == nullptr) {
      base::remove_at(desired, field);
    } else if (each.position) {
      insert_entry(desired, field, *each.position, *each.value);
    } else {
      base::set_at(desired, field, *each.value);
    }
  }
  return desired;
}

}  // namespace apply
