#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cluster/bootstrap.hpp"
#include "cluster/registration.hpp"
#include "cluster/rotation.hpp"
#include "tests/support/self_signed.hpp"

namespace cluster {
namespace {

TEST(ClusterSpec, EndpointsAreClearedButPlacesAndOthersFieldsKept) {
  const base::Json old = base::parse_json(R"({"spec": {"id": "i", "syncMode": "Push", "apiEndpoint": "https://old",
      "insecureSkipTLSVerification": true, "region": "north", "taints": [{"key": "k"}], "secretRef": {"name": "kept"}}})");
  EXPECT_EQ(with_our_spec(old, {.name = "shop", .zones = {"a"}, .report_impersonator = true}, "i"),
            base::parse_json(R"({"spec": {"id": "i", "syncMode": "Pull", "insecureSkipTLSVerification": false,
      "region": "north", "zones": ["a"], "taints": [{"key": "k"}], "secretRef": {"name": "kept"},
      "impersonatorSecretRef": {"namespace": "karmada-cluster", "name": "shop-impersonator"}}})"));
}

TEST(ClusterSpec, AnEmptyValueIsNoChangeHoweverItIsSpelt) {
  for (const char* more : {"", R"(, "proxyURL": "", "insecureSkipTLSVerification": false, "zones": [])"}) {
    const base::Json old = base::parse_json(fmt::format(R"({{"spec": {{"id": "i", "syncMode": "Pull"{}}}}})", more));
    EXPECT_EQ(with_our_spec(old, {.name = "shop"}, "i"), old);
  }
}

TEST(ClusterSpec, HoldsNoPasswordAndLosesOneThatItHad) {
  const std::vector<std::pair<std::string, std::string>> cases{{"http://site:hunter2@proxy:3128", "http://proxy:3128"},
                                                               {"socks5://hunter2@[::1]", "socks5://[::1]"},
                                                               {"https://site:1/hun@ter2@proxy/", "https://proxy/"},
                                                               {"site:hunter2@proxy", "proxy"},
                                                               {"http://proxy", "http://proxy"}};
  for (const auto& [given, reported] : cases) {
    const base::Json old = base::Object{{"spec", base::Object{{"proxyURL", given}}}};
    const base::Json cluster = with_our_spec(old, {.name = "shop", .api_endpoint = given, .proxy_url = given}, "i");
    EXPECT_EQ(base::text(cluster, {"spec", "proxyURL"}), reported);
    EXPECT_EQ(base::text(cluster, {"spec", "apiEndpoint"}), reported);
  }
}

TEST(Rotation, IsDueFromTheThresholdOn) {
  const auto day = [](int number) { return base::WallTime(std::chrono::days(number)); };
  const kube::Certificate certificate{.not_before = day(100), .not_after = day(110)};
  EXPECT_FALSE(is_due(certificate, day(0), 0.2)) << "a clock that has not been set";
  EXPECT_FALSE(is_due(certificate, day(107), 0.2));
  EXPECT_TRUE(is_due(certificate, day(108), 0.2));
  EXPECT_TRUE(is_due(certificate, day(111), 0));
}

TEST(Rotation, ChangesNothingElseInAKubeconfig) {
  const kube::Identity old{.certificate_pem = "old certificate", .key_pem = "old key"};
  const kube::Identity renewed{.certificate_pem = "new certificate", .key_pem = "new key"};
  const auto text_with = [](const kube::Identity& identity) {
    return fmt::format("# ours\r\ncertificate: {}\r\nkey: '{}'", base::to_base64(identity.certificate_pem),
                       base::to_base64(identity.key_pem));
  };
  EXPECT_EQ(with_certificate(text_with(old), old, renewed), text_with(renewed));
  EXPECT_THROW(with_certificate("certificate: file.crt", old, renewed), base::Error);
  EXPECT_THROW(with_certificate(text_with(old) + "shared: " + base::to_base64(old.key_pem), old, renewed), base::Error);
}

TEST(Bootstrap, ATokenAndAHashHaveOneForm) {
  EXPECT_THAT(BootstrapToken::parse("abc123.0123456789abcdef"), testing::FieldsAre("abc123", "0123456789abcdef"));
  for (const char* wrong : {"", "abc123", "abc123.", "ABC123.0123456789abcdef", "abc123.0123456789abcdef0"}) {
    EXPECT_THROW(BootstrapToken::parse(wrong), base::Error) << wrong;
  }
  EXPECT_EQ(parse_key_hash("SHA256:" + std::string(64, 'A')), "sha256:" + std::string(64, 'a'));
  EXPECT_THROW(parse_key_hash(std::string(64, 'a')), base::Error);
  EXPECT_THROW(parse_key_hash("sha256:abc"), base::Error);
}

TEST(Bootstrap, AnAuthorityBundledWithThePinnedOneIsNotTrusted) {
  const std::string real = support::self_signed("/CN=hub").certificate_pem;
  const std::string forged = support::self_signed("/CN=hub").certificate_pem;
  const std::vector<std::string> hashes{kube::read_chain(real).key_hash};
  EXPECT_EQ(pinned_part(forged + real, hashes), real);
  EXPECT_THROW(pinned_part(forged, hashes), base::Error);
}

TEST(Bootstrap, AnUnsignedClusterInfoIsRefused) {
  for (const char* signature : {"", "..", "eyJhbGciOiJub25lIn0.."}) {
    base::Json info;
    base::ensure(info, {"data", "kubeconfig"}) = "clusters: [{cluster: {certificate-authority-data: Y2E=}}]";
    base::ensure(info, {"data", "jws-kubeconfig-abc123"}) = signature;
    EXPECT_THROW(signed_authority(info, {.id = "abc123", .secret = "0123456789abcdef"}), base::Error) << signature;
  }
}

}  // namespace
}  // namespace cluster
