#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <openssl/types.h>

#include "net/endpoint.hpp"

namespace net {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;
using TlsContext = std::shared_ptr<SSL_CTX>;

// At least one. Throws Error, whose message names `what`.
std::vector<Owned<X509>> certificates_in(std::string_view pem, std::string_view what = "certificate");
// Null unless the text holds a key without a passphrase.
Owned<EVP_PKEY> private_key_in(std::string_view pem);

// Trusts the endpoint's authority and presents the identity's certificate, if any. Throws Error.
TlsContext make_tls_context(const Endpoint& endpoint, const Identity& identity);

// The client's end of one TLS connection, with no I/O of its own, so that it runs inside a proxy's just as well.
// Everything throws Error. A view that is returned lasts until the next call of the same method.
class TlsSession {
 public:
  // `name` is what the certificate must be good for, and `peer` what messages call the other end.
  TlsSession(const TlsContext& context, std::string name, std::string peer, bool offer_http2);

  // Takes what has arrived. True when the handshake is complete.
  bool shake_hands(std::string_view arrived);
  // The bytes to send: what the session itself has to say, and then `plain`.
  std::string_view encrypt(std::string_view plain);
  // What came before a failure is returned first; the next call throws.
  std::string_view decrypt(std::string_view arrived);

  [[nodiscard]] bool speaks_http2() const;
  [[nodiscard]] bool said_goodbye() const { return said_goodbye_; }
  [[nodiscard]] bool broken() const { return !failure_.empty(); }

 private:
  void take(std::string_view arrived);

  Owned<SSL> session_;
  std::string name_;
  std::string peer_;
  std::string encrypted_;
  std::string decrypted_;
  std::string failure_;
  bool said_goodbye_ = false;
};

}  // namespace net
