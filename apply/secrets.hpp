#pragma once

#include <string>

#include "base/json.hpp"

// Keeps the values of Secrets out of what people read.
namespace apply {

// The message without any value that `object` holds, if that is a Secret. Servers and webhooks quote what they refuse.
std::string redacted(std::string message, const base::Json& object);

// Replaces the values in two states of one Secret by marks that show only whether each differs. Either may be null.
// Also masks each annotation, of any kind of object, that may hold a copy of a Secret.
void mask_secrets(base::Json& before, base::Json& after);

}  // namespace apply
