#pragma once

#include <memory>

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

// Offers the server the last session made with this connection's context, which spares both sides the certificates.
void offer_last_session(ssl_st* connection);

}  // namespace net
