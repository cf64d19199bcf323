#include "store/key_file.hpp"

#include <openssl/crypto.h>

#include "base/files.hpp"
#include "base/text.hpp"

namespace store {
namespace {

std::optional<Key> key_from_hex(const std::string& digits) {
  Key key{};
  std::size_t size = 0;
  const bool is_key = digits.size() == 2 * key.size() &&
                      OPENSSL_hexstr2buf_ex(key.data(), key.size(), &size, digits.c_str(), '\0') == 1;
  return is_key && size == key.size() ? std::optional(key) : std::nullopt;
}

}  // namespace

Keys parse_keys(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string lines(text);
  std::ranges::replace(lines, '\r', '\n');
  Keys keys;
  for (const std::string& line : base::split(lines, '\n')) {
    const auto key = key_from_hex(line);
    if (!key) {
      throw KeyError(fmt::format("key {} is not 64 hex digits on a line of their own, in ASCII or UTF-8 ({} bytes)",
                                 keys.size() + 1, line.size()));
    }
    keys.push_back(*key);
  }
  if (keys.empty()) throw KeyError("it holds no key");
  return keys;
}

Keys read_keys(const std::filesystem::path& file) {
  if (file.empty()) return {};
  std::error_code unreadable;
  // The usual message would print the path, and so the key.
  if (key_from_hex(file.filename()) && !std::filesystem::exists(file, unreadable))
    throw KeyError("stateKeyFile must be the path of a file, and not the key itself");
  try {
    return parse_keys(base::read_file(file));
  } catch (const KeyError& error) {
    throw KeyError(fmt::format("stateKeyFile {}: {}", file.string(), error.what()));
  } catch (const base::Error& error) {
    throw KeyError(fmt::format("stateKeyFile: {}", error.what()));
  }
}

}  // namespace store
