#include "store/cipher.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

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

constexpr std::size_t kNonceBytes = 12;
constexpr std::size_t kTagBytes = 16;

void require_openssl(int result) {
  if (result != 1) base::fail("OpenSSL cannot do AES-256-GCM");
}

const unsigned char* octets(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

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

Cipher::Cipher(const Key& key) : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
  require_openssl(EVP_EncryptInit_ex(context_.get(), EVP_aes_256_gcm(), nullptr, key.data(), nullptr));
}

std::string Cipher::seal(std::string_view table, std::string_view row, std::string_view value) {
  std::string sealed(kNonceBytes + value.size() + kTagBytes, '\0');
  require_openssl(RAND_bytes(reinterpret_cast<unsigned char*>(sealed.data()), kNonceBytes));
  transform(true, sealed, table, row, value, &sealed[kNonceBytes]);
  int none = 0;
  require_openssl(EVP_EncryptFinal_ex(context_.get(), nullptr, &none));
  require_openssl(
      EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, kTagBytes, &sealed[sealed.size() - kTagBytes]));
  return sealed;
}

std::optional<std::string> Cipher::open(std::string_view table, std::string_view row, std::string_view sealed) {
  if (sealed.size() < kNonceBytes + kTagBytes) return std::nullopt;
  std::string value(sealed.size() - kNonceBytes - kTagBytes, '\0');
  transform(false, sealed, table, row, sealed.substr(kNonceBytes, value.size()), value.data());
  std::array<char, kTagBytes> tag{};
  sealed.copy(tag.data(), kTagBytes, sealed.size() - kTagBytes);
  require_openssl(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG, kTagBytes, tag.data()));
  int none = 0;
  if (EVP_DecryptFinal_ex(context_.get(), nullptr, &none) != 1) return std::nullopt;
  return value;
}

void Cipher::transform(bool encrypt, std::string_view nonce, std::string_view table, std::string_view row,
                       std::string_view input, char* output) {
  require_openssl(EVP_CipherInit_ex(context_.get(), nullptr, nullptr, nullptr, octets(nonce), encrypt ? 1 : 0));
  // No table has a slash in its name, so no two rows share this.
  const std::string place = fmt::format("{}/{}", table, row);
  int size = 0;
  require_openssl(EVP_CipherUpdate(context_.get(), nullptr, &size, octets(place), static_cast<int>(place.size())));
  if (input.empty()) return;
  require_openssl(EVP_CipherUpdate(context_.get(), reinterpret_cast<unsigned char*>(output), &size, octets(input),
                                   static_cast<int>(input.size())));
}

Key random_key() {
  Key key{};
  require_openssl(RAND_priv_bytes(key.data(), static_cast<int>(key.size())));
  return key;
}

}  // namespace store
