#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <boost/container/small_vector.hpp>

#include "base/json.hpp"

// Reads `metadata.managedFields`. A server fills it in after defaulting and before admission, so a default belongs to
// the manager who wrote the object, and what admission or the server's own allocators added belongs to nobody.
namespace apply {

inline constexpr std::string_view kFieldManager = "worksync";

enum class Writer : std::uint8_t { nobody, us, others };

// Who wrote one place in an object. It refers to that object.
class FieldOwners {
 public:
  // Of the whole object. If its record is missing or incomplete, everything is taken to be others'.
  explicit FieldOwners(const base::Json& object);

  [[nodiscard]] FieldOwners field(std::string_view key) const;
  // The owners of each entry of the list at this field.
  [[nodiscard]] std::vector<FieldOwners> entries(const base::Array& list) const;
  // The fields that tell this list's entries apart; none if it has no such keys.
  [[nodiscard]] std::vector<std::string> list_keys() const;

  [[nodiscard]] Writer writer() const;
  [[nodiscard]] bool tracked() const { return tracked_; }
  // Another manager made this map or entry, and did not only write into it.
  [[nodiscard]] bool made_by_others() const;
  // The record has nothing below this place: the value is atomic, or was empty when it was written.
  [[nodiscard]] bool is_leaf() const;
  // This field lies inside a value that is owned whole, so the record cannot tell our part of it from admission's.
  [[nodiscard]] bool is_inside_leaf() const;

 private:
  struct Claim {
    const base::Object* node;
    bool ours;
    bool inherited;
  };
  FieldOwners() = default;

  boost::container::small_vector<Claim, 3> claims_;
  bool tracked_ = false;
};

// Nobody else has written to the object, apart from its status subresource.
bool has_only_our_writes(const base::Json& object);

// We own some of its fields by an update, where a server-side apply would not withdraw them.
bool has_our_updates(const base::Json& object);
// Its managedFields, with those fields owned by our apply instead.
base::Array with_updates_as_apply(const base::Json& object);

}  // namespace apply
