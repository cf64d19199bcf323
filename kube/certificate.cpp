#include "kube/certificate.hpp"

#include <algorithm>
#include <array>
#include <ctime>

#include <fmt/ranges.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include "base/error.hpp"
#include "net/tls.hpp"

namespace kube {
namespace {

using net::Owned;

// OpenSSL's queue of errors is the thread's, and one left in it would be blamed on the next TLS call.
void insist(bool holds, std::string_view otherwise) {
  ERR_clear_error();
  if (!holds) base::fail("{}", otherwise);
}

template <class Write>
std::string written_by(Write write) {
  const Owned<BIO> sink(BIO_new(BIO_s_mem()), BIO_free_all);
  write(sink.get());
  char* bytes = nullptr;
  const auto size = BIO_get_mem_data(sink.get(), &bytes);
  return {bytes, static_cast<std::size_t>(size)};
}

base::WallTime wall_time_of(const ASN1_TIME* time) {
  std::tm parts{};
  insist(ASN1_TIME_to_tm(time, &parts) == 1, "the certificate's dates cannot be read");
  return base::WallTime(std::chrono::seconds(timegm(&parts)));
}

std::string key_hash_of(X509* certificate) {
  std::array<unsigned char, 32> digest{};
  insist(ASN1_item_digest(ASN1_ITEM_rptr(X509_PUBKEY), EVP_sha256(), X509_get_X509_PUBKEY(certificate), digest.data(),
                          nullptr) == 1,
         "the certificate's key cannot be read");
  return fmt::format("sha256:{:02x}", fmt::join(digest, ""));
}

KeyRequest request_with(const X509_NAME* subject) {
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509_REQ> request(X509_REQ_new(), X509_REQ_free);
  insist(key && X509_REQ_set_subject_name(request.get(), subject) == 1 &&
             X509_REQ_set_pubkey(request.get(), key.get()) == 1 &&
             X509_REQ_sign(request.get(), key.get(), EVP_sha256()) > 0,
         "cannot make a certificate request");
  return {.key_pem = written_by([&](BIO* sink) {
            PEM_write_bio_PrivateKey_traditional(sink, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          }),
          .request_pem = written_by([&](BIO* sink) { PEM_write_bio_X509_REQ(sink, request.get()); })};
}

}  // namespace

std::vector<Certificate> read_certificates(std::string_view pem) {
  std::vector<Certificate> all;
  for (const auto& each : net::certificates_in(pem)) {
    all.push_back({.subject = written_by([&](BIO* sink) {
                     X509_NAME_print_ex(sink, X509_get_subject_name(each.get()), 0, XN_FLAG_RFC2253);
                   }),
                   .not_before = wall_time_of(X509_get0_notBefore(each.get())),
                   .not_after = wall_time_of(X509_get0_notAfter(each.get())),
                   .key_hash = key_hash_of(each.get()),
                   .pem = written_by([&](BIO* sink) { PEM_write_bio_X509(sink, each.get()); })});
  }
  return all;
}

Certificate read_chain(std::string_view pem) {
  const auto chain = read_certificates(pem);
  Certificate leaf = chain.front();
  for (const Certificate& each : chain) {
    leaf.not_before = std::max(leaf.not_before, each.not_before);
    leaf.not_after = std::min(leaf.not_after, each.not_after);
  }
  return leaf;
}

void require_pair(std::string_view certificate_pem, std::string_view key_pem) {
  const auto chain = net::certificates_in(certificate_pem);
  const auto key = net::private_key_in(key_pem);
  insist(key != nullptr, "the certificate has no private key in PEM form and without a passphrase");
  insist(X509_check_private_key(chain.front().get(), key.get()) == 1, "the private key is not the certificate's");
}

KeyRequest request_for(std::string_view common_name, std::string_view organization) {
  const Owned<X509_NAME> subject(X509_NAME_new(), X509_NAME_free);
  for (const auto& [field, value] : {std::pair(NID_organizationName, organization), {NID_commonName, common_name}}) {
    // Given by its type, since OpenSSL would hold plain text to 64 characters, and a cluster's user name can be longer.
    insist(X509_NAME_add_entry_by_NID(subject.get(), field, V_ASN1_UTF8STRING,
                                      reinterpret_cast<const unsigned char*>(value.data()),
                                      static_cast<int>(value.size()), -1, 0) == 1,
           "cannot make a certificate's subject");
  }
  return request_with(subject.get());
}

KeyRequest request_like(std::string_view certificate_pem) {
  return request_with(X509_get_subject_name(net::certificates_in(certificate_pem).front().get()));
}

}  // namespace kube
