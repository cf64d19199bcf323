#include "net/tls.hpp"

#include <array>
#include <vector>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include "base/error.hpp"

namespace net {
namespace {

Owned<BIO> reader_of(std::string_view pem) {
  return {BIO_new_mem_buf(pem.empty() ? "" : pem.data(), static_cast<int>(pem.size())), BIO_free_all};
}

// Without this, OpenSSL would ask on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; }

// Of several authorities with one subject, OpenSSL tries only the first, unless the server's certificate has a key id.
int verify_with_any_authority(X509_STORE_CTX* whole, void*) {
  if (X509_verify_cert(whole) == 1) return 1;
  const Owned<STACK_OF(X509)> authorities(X509_STORE_get1_all_certs(X509_STORE_CTX_get0_store(whole)),
                                          [](STACK_OF(X509) * all) { sk_X509_pop_free(all, X509_free); });
  for (int i = 0; i < sk_X509_num(authorities.get()); ++i) {
    const Owned<X509_STORE> one(X509_STORE_new(), X509_STORE_free);
    const Owned<X509_STORE_CTX> attempt(X509_STORE_CTX_new(), X509_STORE_CTX_free);
    if (one && attempt && X509_STORE_add_cert(one.get(), sk_X509_value(authorities.get(), i)) == 1 &&
        X509_STORE_CTX_init(attempt.get(), one.get(), X509_STORE_CTX_get0_cert(whole),
                            X509_STORE_CTX_get0_untrusted(whole)) == 1 &&
        X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(attempt.get()), X509_STORE_CTX_get0_param(whole)) == 1 &&
        X509_verify_cert(attempt.get()) == 1) {
      X509_STORE_CTX_set_error(whole, X509_V_OK);
      ERR_clear_error();
      return 1;
    }
  }
  return 0;
}

void trust(SSL_CTX* context, const Endpoint& endpoint) {
  if (endpoint.skip_verification) return;
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (endpoint.authority_pem.empty()) {
    SSL_CTX_set_default_verify_paths(context);
    return;
  }
  SSL_CTX_set_cert_verify_callback(context, verify_with_any_authority, nullptr);
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  // As in Go, whatever the bundle holds is an anchor, an intermediate authority too.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  for (const auto& each : certificates_in(endpoint.authority_pem, "certificate authority")) {
    X509_STORE_add_cert(store, each.get());
  }
}

void present(SSL_CTX* context, const Identity& identity) {
  const auto chain = certificates_in(identity.certificate_pem, "client certificate");
  const Owned<EVP_PKEY> key = private_key_in(identity.key_pem);
  const bool usable = key && SSL_CTX_use_cert_and_key(context, chain.front().get(), key.get(), nullptr, 1) == 1;
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  if (!key) base::fail("the client key is not an unencrypted PEM private key");
  if (!usable)
    base::fail("the client certificate and key cannot be used: {}", reason != nullptr ? reason : "no reason given");
  for (std::size_t i = 1; i < chain.size(); ++i) SSL_CTX_add1_chain_cert(context, chain[i].get());
}

int session_slot() {
  static const int slot = SSL_CTX_get_ex_new_index(0, nullptr, nullptr, nullptr,
                                                   [](void*, void* session, CRYPTO_EX_DATA*, int, long, void*) {
                                                     SSL_SESSION_free(static_cast<SSL_SESSION*>(session));
                                                   });
  return slot;
}

SSL_SESSION* last_session(const SSL* connection) {
  return static_cast<SSL_SESSION*>(SSL_CTX_get_ex_data(SSL_get_SSL_CTX(connection), session_slot()));
}

// As a copy, because OpenSSL spoils the session of a connection that is closed without a goodbye.
int keep_session(SSL* connection, SSL_SESSION* session) {
  SSL_SESSION_free(last_session(connection));
  SSL_CTX_set_ex_data(SSL_get_SSL_CTX(connection), session_slot(), SSL_SESSION_dup(session));
  return 0;
}

constexpr std::string_view kOfferedProtocols = "\x02h2\x08http/1.1";

std::string last_tls_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "no reason given";
}

}  // namespace

std::vector<Owned<X509>> certificates_in(std::string_view pem, std::string_view what) {
  const auto reader = reader_of(pem);
  std::vector<Owned<X509>> found;
  while (X509* each = PEM_read_bio_X509(reader.get(), nullptr, no_passphrase, nullptr))
    found.emplace_back(each, X509_free);
  ERR_clear_error();
  if (found.empty()) base::fail("there is no {} in PEM form", what);
  return found;
}

Owned<EVP_PKEY> private_key_in(std::string_view pem) {
  return {PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, no_passphrase, nullptr), EVP_PKEY_free};
}

TlsContext make_tls_context(const Endpoint& endpoint, const Identity& identity) {
  TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context) base::fail("OpenSSL could not start");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL_STORE);
  SSL_CTX_sess_set_new_cb(context.get(), keep_session);
  trust(context.get(), endpoint);
  if (!identity.certificate_pem.empty()) present(context.get(), identity);
  return context;
}

TlsSession::TlsSession(const TlsContext& context, std::string name, std::string peer, bool offer_http2)
    : session_(SSL_new(context.get()), SSL_free), name_(std::move(name)), peer_(std::move(peer)) {
  SSL* session = session_.get();
  if (session == nullptr) base::fail("OpenSSL could not start");
  SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name_.c_str()) != 1) {
    SSL_set_tlsext_host_name(session, name_.c_str());
    if (SSL_set1_host(session, name_.c_str()) != 1) base::fail("{} is not a valid TLS name", name_);
  }
  if (offer_http2) {
    SSL_set_alpn_protos(session, reinterpret_cast<const unsigned char*>(kOfferedProtocols.data()),
                        kOfferedProtocols.size());
  }
  // Resuming the last session of this context spares both sides the certificates.
  if (const SSL_SESSION* last = last_session(session))
    SSL_set_session(session, Owned<SSL_SESSION>(SSL_SESSION_dup(last), SSL_SESSION_free).get());
}

void TlsSession::take(std::string_view arrived) {
  // SSL_get_error() would take another's error for this session's.
  ERR_clear_error();
  BIO_write(SSL_get_rbio(session_.get()), arrived.data(), static_cast<int>(arrived.size()));
}

bool TlsSession::shake_hands(std::string_view arrived) {
  SSL* session = session_.get();
  take(arrived);
  const int result = SSL_connect(session);
  if (result == 1 || SSL_get_error(session, result) == SSL_ERROR_WANT_READ) return result == 1;
  const std::string reason = last_tls_error();
  if (const long verdict = SSL_get_verify_result(session);
      verdict != X509_V_OK && SSL_get_verify_mode(session) != SSL_VERIFY_NONE) {
    base::fail("the certificate of {} is refused for the name {}: {}", peer_, name_,
               X509_verify_cert_error_string(verdict));
  }
  base::fail("no TLS session with {}: {}", peer_, reason);
}

std::string_view TlsSession::encrypt(std::string_view plain) {
  if (!plain.empty() && SSL_write(session_.get(), plain.data(), static_cast<int>(plain.size())) <= 0)
    base::fail("the connection broke: {}", last_tls_error());
  BIO* output = SSL_get_wbio(session_.get());
  encrypted_.resize(BIO_ctrl_pending(output));
  if (!encrypted_.empty()) BIO_read(output, encrypted_.data(), static_cast<int>(encrypted_.size()));
  return encrypted_;
}

std::string_view TlsSession::decrypt(std::string_view arrived) {
  decrypted_.clear();
  take(arrived);
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  while (!broken() && !said_goodbye_ && BIO_ctrl_pending(SSL_get_rbio(session_.get())) > 0) {
    const int count = SSL_read(session_.get(), record.data(), record.size());
    if (count > 0) {
      decrypted_.append(record.data(), static_cast<std::size_t>(count));
    } else if (const int why = SSL_get_error(session_.get(), count); why == SSL_ERROR_ZERO_RETURN) {
      said_goodbye_ = true;
    } else if (why != SSL_ERROR_WANT_READ) {
      failure_ = last_tls_error();
    }
  }
  if (broken() && decrypted_.empty()) base::fail("the connection broke: {}", failure_);
  return decrypted_;
}

bool TlsSession::speaks_http2() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(session_.get(), &name, &size);
  return std::string_view(reinterpret_cast<const char*>(name), size) == "h2";
}

}  // namespace net
