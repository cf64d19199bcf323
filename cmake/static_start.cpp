// Linked into the static program only, which must not depend on the host being Debian.
#include <nss.h>
#include <unistd.h>

#include <cstdlib>
#include <initializer_list>

namespace {

[[gnu::constructor]] void fit_the_host() {
  // These two are built in. Any other service in the host's nsswitch.conf is a shared library of another glibc.
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("services", "files");
  // Debian's OpenSSL looks for the system's roots only in the first of these.
  for (const char* roots : {"/usr/lib/ssl/cert.pem", "/etc/ssl/certs/ca-certificates.crt",
                            "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    if (access(roots, R_OK) == 0) setenv("SSL_CERT_FILE", roots, /*replace=*/0);
  }
}

}  // namespace
