#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/settings.hpp"

namespace inspect {

// What the agent would do to one object.
struct Preview {
  std::string work;
  std::string object;
  // create, update, recreate, adopt, release or delete; or what stands in the way: conflict, fail, wait.
  std::string_view action;
  std::string cause;
  // Unified, with the values of Secrets masked.
  std::vector<std::string> diff;
};

// Runs the agent's own decisions over the source's present Works, as server-side dry runs. Objects that would stay as
// they are are left out. `only`: a Work or an object, or empty for all. Throws base::Error if the member or the source
// cannot be read, or if nothing has that name.
void preview_all(const config::Settings& settings, std::string_view only,
                 const std::function<void(const Preview&)>& each);

}  // namespace inspect
