#include "release/envelope.hpp"

#include <absl/strings/str_replace.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace release {
namespace {

constexpr std::string_view kPayloadType = "application/vnd.worksync.release+json";
// Each signature is tried with each key, and an envelope comes from a hub that is not trusted.
constexpr std::size_t kMostSignatures = 8;

const unsigned char* octets_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

auto digest_context() { return std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>(EVP_MD_CTX_new(), EVP_MD_CTX_free); }

// Null if the text has no such key. OpenSSL would otherwise ask the terminal for a passphrase.
EVP_PKEY* read_pem(std::string_view pem, decltype(PEM_read_bio_PUBKEY)* read) {
  const std::unique_ptr<BIO, int (*)(BIO*)> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  EVP_PKEY* key = input ? read(input.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr) : nullptr;
  ERR_clear_error();
  return key;
}

}  // namespace

Key::Key(EVP_PKEY* key) : key_(key, EVP_PKEY_free) {
  std::array<char, 32> curve{};
  EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr);
  if (std::string_view(curve.data()) != SN_X9_62_prime256v1)
    base::fail("it is a key of another kind ({} {}); ECDSA on P-256 is needed", EVP_PKEY_get0_type_name(key),
               curve.data());
  // A key has one fingerprint, however its point was written.
  EVP_PKEY_set_utf8_string_param(key, OSSL_PKEY_PARAM_EC_POINT_CONVERSION_FORMAT, "uncompressed");
}

Key Key::public_from(std::string_view pem) {
  if (pem.find("PRIVATE KEY") != std::string_view::npos)
    base::fail("it holds a private key, which must not be at a site; use the output of: openssl pkey -pubout");
  EVP_PKEY* key = read_pem(pem, PEM_read_bio_PUBKEY);
  if (key == nullptr) base::fail("it holds no PEM public key");
  return Key(key);
}

std::vector<Key> Key::all_public_from(std::string_view file) {
  // PEM is ASCII, so UTF-16 needs only its marks and zeros taken out. `cat` joins files that lack a last line break.
  std::string text = absl::StrReplaceAll(std::string(file), {{"\xef\xbb\xbf", ""}, {"\xff\xfe", ""}, {"\xfe\xff", ""}});
  std::erase(text, '\0');
  absl::StrReplaceAll({{"\r", "\n"}, {"----------BEGIN", "-----\n-----BEGIN"}}, &text);
  std::vector<std::string> blocks;
  if (text.find("PRIVATE KEY-----") != std::string::npos) return {public_from(text)};
  for (const std::string& line : base::split(text, '\n')) {
    if (line.starts_with("-----BEGIN")) blocks.emplace_back();
    if (!blocks.empty()) blocks.back() += line + '\n';
  }
  if (blocks.empty()) base::fail("it holds no PEM public key");
  std::vector<Key> keys;
  for (const std::string& block : blocks) {
    try {
      keys.push_back(public_from(block));
    } catch (const base::Error& error) {
      if (blocks.size() == 1) throw;
      base::fail("PEM block {} of {}: {}", keys.size() + 1, blocks.size(), error.what());
    }
  }
  return keys;
}

Key Key::private_from(std::string_view pem) {
  EVP_PKEY* key = read_pem(pem, PEM_read_bio_PrivateKey);
  if (key == nullptr) base::fail("it holds no PEM private key, or one with a passphrase");
  return Key(key);
}

std::string Key::sign(std::string_view bytes) const {
  const auto context = digest_context();
  auto size = static_cast<std::size_t>(EVP_PKEY_get_size(key_.get()));
  std::string signature(size, '\0');
  if (EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size, octets_of(bytes),
                     bytes.size()) != 1)
    base::fail("OpenSSL cannot sign with this key");
  return signature.substr(0, size);
}

bool Key::verifies(std::string_view bytes, std::string_view signature) const {
  const auto context = digest_context();
  const bool is_valid =
      EVP_DigestVerifyInit(context.get(), nullptr, EVP_sha256(), nullptr, key_.get()) == 1 &&
      EVP_DigestVerify(context.get(), octets_of(signature), signature.size(), octets_of(bytes), bytes.size()) == 1;
  ERR_clear_error();
  return is_valid;
}

std::uint64_t Key::fingerprint() const {
  std::string der(static_cast<std::size_t>(i2d_PUBKEY(key_.get(), nullptr)), '\0');
  auto* end = reinterpret_cast<unsigned char*>(der.data());
  i2d_PUBKEY(key_.get(), &end);
  return base::hash_text(der) | 1;
}

std::string signed_bytes(std::string_view payload) {
  return fmt::format("DSSEv1 {} {} {} {}", kPayloadType.size(), kPayloadType, payload.size(), payload);
}

std::string to_envelope(std::string_view payload, std::string_view signature) {
  base::Object envelope{{"payloadType", kPayloadType}, {"payload", base::to_base64(payload)}};
  envelope["signatures"].emplace_array().emplace_back(base::Object{{"sig", base::to_base64(signature)}});
  return base::to_json(envelope);
}

Opened open_envelope(std::string_view envelope, const std::vector<Key>& trusted) {
  const base::Json json = base::parse_json(envelope);
  const auto payload = base::from_base64(base::text(json, {"payload"}));
  const auto& signatures = base::items(json, {"signatures"});
  if (!payload || base::text(json, {"payloadType"}) != kPayloadType || signatures.size() > kMostSignatures)
    base::fail("its envelope is malformed");
  if (trusted.empty()) return {*payload};
  const std::string bytes = signed_bytes(*payload);
  for (const base::Json& each : signatures) {
    const std::string signature = base::from_base64(base::text(each, {"sig"})).value_or("");
    for (const Key& key : trusted) {
      if (key.verifies(bytes, signature)) return {*payload, key.fingerprint()};
    }
  }
  base::fail("it is not signed by any of the site's trusted keys");
}

}  // namespace release
