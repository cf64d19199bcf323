#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json_patch.hpp"
#include "policy/source.hpp"

// The syntax of `${site:NAME}`.
namespace policy {

inline constexpr std::string_view kReferenceOpening = "${site:";
inline constexpr std::string_view kValueNameRule = "letters, digits, - _ and .";

bool is_value_name(std::string_view name);
// Whether the text has a reference, a malformed one or an escaped one.
bool mentions_site(std::string_view text);
// The same of any string in the value, other than a key.
bool varies_by_site(const Json& value);
// Whether the value is one reference and nothing else, and so may turn out to have any type.
bool is_lone_reference(const Json& value);
// Whether this place in an override policy is one where references are filled in.
bool is_in_overriders(std::string_view pointer);

// A string that each site fills in for itself.
struct Blank {
  struct Piece {
    // The name of a value, or else literal text.
    bool is_name = false;
    std::string text;
  };

  // From the root of the Part in which it was found.
  base::Pointer path;
  // From the root of that Part's Source.
  std::string pointer;
  std::vector<Piece> pieces;
};

// Throws base::Error on a malformed reference, without quoting the text, which may be a Secret's.
std::vector<Blank> blanks_in(const Part& part);

}  // namespace policy
