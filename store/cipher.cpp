#include "store/cipher.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>

namespace store {
namespace {

constexpr std::size_t kNonceBytes = 12;
constexpr std::size_t kTagBytes = 16;

void require_openssl(int result) {
  if (result != 1) base::fail("OpenSSL cannot do AES-256-GCM");
}

const unsigned char* octets(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

}  // namespace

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
