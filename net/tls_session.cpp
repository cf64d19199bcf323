#include "net/tls_session.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>

#include "base/error.hpp"

namespace net {
namespace {

constexpr std::string_view kOfferedProtocols = "\x02h2\x08http/1.1";

std::string last_tls_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "no reason given";
}

}  // namespace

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
  offer_last_session(session);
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
