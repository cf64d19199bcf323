#include "apply/sharing.hpp"

#include "work/stamp.hpp"

namespace apply {

base::Json with_missing_keys(base::Json live, const base::Json& manifest) {
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const auto& field : base::fields(manifest, {"metadata", map})) {
      if (!work::is_mark(field.key()) && base::find(live, {"metadata", map, field.key()}) == nullptr)
        base::ensure(live, {"metadata", map, field.key()}) = field.value();
    }
  }
  return live;
}

}  // namespace apply
