#pragma once

#include <functional>
#include <string>

#include "base/async.hpp"
#include "release/envelope.hpp"

namespace hub {

// Gives the DER signature of the bytes. Throws base::Error.
using Signer = std::function<base::Task<std::string>(std::string bytes)>;

Signer key_signer(release::Key key);
// The shell command reads the bytes, and prints the signature in base64.
Signer command_signer(std::string command);

}  // namespace hub
