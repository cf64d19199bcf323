#pragma once

#include <memory>

#include "net/endpoint.hpp"

struct ssl_ctx_st;
struct ssl_st;

namespace net {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// Trusts the endpoint's authority and presents the identity's certificate, if any. Throws Error.
TlsContext make_tls_context(const Endpoint& endpoint, const Identity& identity);

// Offers the server the last session made with this connection's context, which spares both sides the certificates.
void offer_last_session(ssl_st* connection);

}  // namespace net
