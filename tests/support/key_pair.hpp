#pragma once

#include <memory>
#include <string>

#include <openssl/evp.h>
#include <openssl/pem.h>

namespace support {

// A new key on this curve, as PEM.
struct KeyPair {
  explicit KeyPair(const char* curve = "P-256") {
    const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", curve),
                                                             EVP_PKEY_free);
    const std::unique_ptr<BIO, int (*)(BIO*)> text(BIO_new(BIO_s_mem()), BIO_free);
    const auto take = [&] {
      std::string written(BIO_ctrl_pending(text.get()), '\0');
      BIO_read(text.get(), written.data(), static_cast<int>(written.size()));
      return written;
    };
    PEM_write_bio_PrivateKey(text.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
    private_pem = take();
    PEM_write_bio_PUBKEY(text.get(), key.get());
    public_pem = take();
  }

  std::string private_pem;
  std::string public_pem;
};

}  // namespace support
