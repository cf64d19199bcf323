#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

struct evp_cipher_ctx_st;

namespace store {

using Key = std::array<unsigned char, 32>;
// The first seals the store. The others open one that was sealed before the key was changed.
using Keys = std::vector<Key>;

// The key is missing or wrong, which says nothing against the store. The message holds nothing of the key file's.
class KeyError : public base::Error {
 public:
  using base::Error::Error;
};

// One key of 64 hex digits on each line. Throws KeyError.
Keys parse_keys(std::string_view text);
// None for an empty path. Throws KeyError.
Keys read_keys(const std::filesystem::path& file);

// AES-256-GCM. A sealed value is a random nonce of 12 bytes, the ciphertext, and a tag of 16 bytes.
class Cipher {
 public:
  explicit Cipher(const Key& key);

  std::string seal(std::string_view table, std::string_view row, std::string_view value);
  // Empty unless exactly these bytes were sealed with this key, for this row of this table.
  std::optional<std::string> open(std::string_view table, std::string_view row, std::string_view sealed);

 private:
  // Writes as many bytes to `output` as `input` has.
  void transform(bool encrypt, std::string_view nonce, std::string_view table, std::string_view row,
                 std::string_view input, char* output);

  std::unique_ptr<evp_cipher_ctx_st, void (*)(evp_cipher_ctx_st*)> context_;
};

Key random_key();

}  // namespace store
