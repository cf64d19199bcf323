#pragma once

#include <memory>
#include <vector>

#include "release/digest.hpp"

struct evp_pkey_st;

// A list in a DSSE envelope, signed with ECDSA over P-256 and SHA-256.
namespace release {

class Key {
 public:
  // From PEM. Both throw base::Error, saying what the text holds instead.
  static Key public_from(std::string_view pem);
  static Key private_from(std::string_view pem);
  // Every key in a file, which must hold at least one and nothing else but text between them. Throws base::Error.
  static std::vector<Key> all_public_from(std::string_view file);

  // Signatures are in DER.
  [[nodiscard]] std::string sign(std::string_view bytes) const;
  [[nodiscard]] bool verifies(std::string_view bytes, std::string_view signature) const;
  // Of the public half, and never 0.
  [[nodiscard]] std::uint64_t fingerprint() const;

 private:
  explicit Key(evp_pkey_st* key);
  std::shared_ptr<evp_pkey_st> key_;
};

// The bytes that are signed for this payload.
std::string signed_bytes(std::string_view payload);
std::string to_envelope(std::string_view payload, std::string_view signature);

struct Opened {
  std::string payload;
  // The fingerprint of the key that signed it. 0 if it was opened without keys.
  std::uint64_t signer = 0;
};
// Throws base::Error if the envelope is malformed, or if there are keys and none has signed it.
Opened open_envelope(std::string_view envelope, const std::vector<Key>& trusted);

}  // namespace release
