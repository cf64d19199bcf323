#pragma once

#include <functional>

#include "store/cipher.hpp"

// The bytes of the record that is kept in the member. docs/contributing/architecture.md has the format.
namespace store {

void append_row(std::string& rows, std::string_view key, std::string_view value);
// Throws base::Error.
void each_row(std::string_view rows, const std::function<void(std::string_view key, std::string_view value)>& visit);

// Compressed, and sealed with the first key if there is one.
std::string pack_rows(std::string_view rows, const Keys& keys);

struct Unpacked {
  std::string rows;
  // It is packed as pack_rows() would pack it with these keys.
  bool has_first_key = false;
};
// Throws KeyError if no key opens it, and base::Error if it is damaged.
Unpacked unpack_rows(std::string_view packed, const Keys& keys);

}  // namespace store
