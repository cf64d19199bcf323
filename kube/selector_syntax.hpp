#pragma once

#include <string_view>

#include "kube/selector.hpp"

namespace kube {

// As kubectl's --selector has it: `ring=0,tier!=test,region in (north,west),canary,!retired`. Throws Error, also if the
// text or one of its terms is empty: an unset variable in a script must not select everything.
Selector parse_selector(std::string_view text);

}  // namespace kube
