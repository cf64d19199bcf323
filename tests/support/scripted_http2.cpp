#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "tests/support/http2_peer.hpp"

namespace support {
namespace {

// With a certificate that nobody vouches for.
SSL_CTX* http2_server_context() {
  static SSL_CTX* const context = [] {
    std::signal(SIGPIPE, SIG_IGN);
    const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"),
                                                             EVP_PKEY_free);
    const std::unique_ptr<X509, void (*)(X509*)> certificate(X509_new(), X509_free);
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
    X509_set_pubkey(certificate.get(), key.get());
    X509_sign(certificate.get(), key.get(), nullptr);
    SSL_CTX* made = SSL_CTX_new(TLS_server_method());
    SSL_CTX_use_cert_and_key(made, certificate.get(), key.get(), nullptr, 1);
    const auto choose = [](SSL*, const unsigned char** name, unsigned char* size, const unsigned char*, unsigned,
                           void*) {
      *name = reinterpret_cast<const unsigned char*>("h2");
      *size = 2;
      return SSL_TLSEXT_ERR_OK;
    };
    SSL_CTX_set_alpn_select_cb(made, choose, nullptr);
    return made;
  }();
  return context;
}

}  // namespace

void ScriptedServer::serve_http2(int peer, std::size_t connection) {
  const std::unique_ptr<SSL, void (*)(SSL*)> tls(SSL_new(http2_server_context()), SSL_free);
  SSL_set_fd(tls.get(), peer);
  SSL_set_accept_state(tls.get());
  Http2Peer http(
      [&](Heard request) {
        request.connection = connection;
        return note(std::move(request));
      },
      most_streams_);
  std::array<char, 16384> block{};
  for (int count = 0; !http.hangs_up() && (count = SSL_read(tls.get(), block.data(), block.size())) > 0;) {
    http.receive({block.data(), static_cast<std::size_t>(count)});
    const std::string bytes = http.produce();
    if (!bytes.empty()) SSL_write(tls.get(), bytes.data(), static_cast<int>(bytes.size()));
  }
  // Not both ways: the client's next frame would bring a reset, and that may overtake the answer.
  shutdown(peer, SHUT_WR);
}

}  // namespace support
