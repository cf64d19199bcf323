#include "net/tls.hpp"

#include <openssl/ssl.h>

#include <gtest/gtest.h>

#include "base/subprocess.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/self_signed.hpp"

namespace net {
namespace {

// With no key identifier, so that only its signature tells which authority of that subject issued it.
Identity server_signed_by(const Identity& authority) {
  support::Scratch scratch;
  const std::string both = base::output_of(
      "openssl",
      {"req", "-x509", "-noenc", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", "-", "-subj",
       "/CN=hub", "-addext", "authorityKeyIdentifier=none", "-CA", scratch.write("ca.crt", authority.certificate_pem),
       "-CAkey", scratch.write("ca.key", authority.key_pem)},
      {}, std::chrono::seconds(30));
  const auto middle = both.find("-----BEGIN CERTIFICATE-----");
  return {.certificate_pem = both.substr(middle), .key_pem = both.substr(0, middle)};
}

bool handshake_succeeds(const std::string& bundle, const Identity& identity, const char* name = "hub") {
  using Session = std::unique_ptr<SSL, void (*)(SSL*)>;
  const Session client(SSL_new(make_tls_context({.authority_pem = bundle}, {}).get()), SSL_free);
  const Session server(SSL_new(make_tls_context({.skip_verification = true}, identity).get()), SSL_free);
  SSL_set_ssl_method(server.get(), TLS_server_method());
  SSL_set1_host(client.get(), name);
  BIO* near = nullptr;
  BIO* far = nullptr;
  BIO_new_bio_pair(&near, 0, &far, 0);
  SSL_set_bio(client.get(), near, near);
  SSL_set_bio(server.get(), far, far);
  SSL_set_accept_state(server.get());
  SSL_connect(client.get());
  SSL_accept(server.get());
  return SSL_connect(client.get()) == 1 && SSL_get_verify_result(client.get()) == X509_V_OK;
}

TEST(Tls, EitherOfTwoAuthoritiesWithOneSubjectIsTrustedAndNoThird) {
  const auto authority = [] { return support::self_signed("/CN=kubernetes"); };
  const Identity old_one = authority();
  const Identity new_one = authority();
  const std::string bundle = old_one.certificate_pem + new_one.certificate_pem;
  for (const Identity& issuer : {old_one, new_one}) {
    EXPECT_TRUE(handshake_succeeds(bundle, server_signed_by(issuer)));
    EXPECT_FALSE(handshake_succeeds(bundle, server_signed_by(issuer), "another-name"));
  }
  EXPECT_FALSE(handshake_succeeds(bundle, server_signed_by(authority())));
}

}  // namespace
}  // namespace net
