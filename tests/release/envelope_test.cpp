#include "release/envelope.hpp"

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "tests/support/key_pair.hpp"

namespace release {
namespace {

using support::KeyPair;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string sealed(const KeyPair& pair, std::string_view payload) {
  return to_envelope(payload, Key::private_from(pair.private_pem).sign(signed_bytes(payload)));
}

TEST(Envelope, SignsTheBytesThatDsseSpecifies) {
  EXPECT_EQ(signed_bytes("a b"), "DSSEv1 37 application/vnd.worksync.release+json 3 a b");
}

TEST(Envelope, OpensWithAnyTrustedKeyAndNamesIt) {
  const KeyPair first;
  const KeyPair second;
  const auto keys = Key::all_public_from(first.public_pem + second.public_pem);
  EXPECT_THAT(open_envelope(sealed(second, "list"), keys), testing::FieldsAre("list", keys[1].fingerprint()));
  EXPECT_NE(keys[0].fingerprint(), keys[1].fingerprint());
  EXPECT_THAT(open_envelope(sealed(second, "list"), {}), testing::FieldsAre("list", 0));
  EXPECT_THAT([&] { open_envelope(sealed(KeyPair(), "list"), keys); },
              ThrowsMessage<base::Error>(HasSubstr("not signed")));
}

TEST(Envelope, IsRefusedOnceAnyPartHasChanged) {
  const KeyPair pair;
  const auto keys = Key::all_public_from(pair.public_pem);
  const base::Json good = base::parse_json(sealed(pair, "list"));
  const base::Json signature = base::items(good, {"signatures"}).at(0);
  const base::Json without_the_header =
      base::Object{{"sig", base::to_base64(Key::private_from(pair.private_pem).sign("list"))}};
  for (const auto& [key, value] :
       std::vector<std::pair<std::string, base::Json>>{{"payload", base::Json(base::to_base64("lisp"))},
                                                       {"payload", "?"},
                                                       {"payload", nullptr},
                                                       {"payloadType", "application/vnd.in-toto+json"},
                                                       {"signatures", base::Array()},
                                                       {"signatures", signature},
                                                       {"signatures", base::Array(1, base::Object{{"sig", ""}})},
                                                       {"signatures", base::Array(1, without_the_header)},
                                                       {"signatures", base::Array(1000, signature)}}) {
    base::Json changed = good;
    base::ensure(changed, {key}) = value;
    EXPECT_THROW(open_envelope(base::to_json(changed), keys), base::Error) << key;
  }
}

TEST(KeyFile, IsReadAsPeopleSaveIt) {
  const std::string pem = KeyPair().public_pem;
  const std::string other = KeyPair().public_pem;
  std::string utf16 = "\xff\xfe";
  for (const char each : pem) utf16 += {each, '\0'};
  const std::string commented_out = "# " + absl::StrReplaceAll(other, {{"\n", "\n# "}}) + "\n";
  for (const std::string& text :
       {"\xef\xbb\xbf" + absl::StrReplaceAll(pem, {{"\n", "\r\n"}}), utf16, base::trimmed(pem),
        "Release key of 2027\n\n" + pem + "\nThe end", "  " + absl::StrReplaceAll(pem, {{"\n", " \n  "}}),
        commented_out + pem, pem + commented_out}) {
    EXPECT_THAT(Key::all_public_from(text),
                testing::ElementsAre(testing::Property(&Key::fingerprint, Key::public_from(pem).fingerprint())))
        << text;
  }
  EXPECT_EQ(Key::all_public_from(base::trimmed(pem) + "\xef\xbb\xbf" + other).size(), 2);
}

TEST(KeyFile, WithAnythingButPublicKeysOfTheRightKindIsRefused) {
  const KeyPair pair;
  const std::string& good = pair.public_pem;
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "no PEM public key"},
           {"ssh-ed25519 AAAA", "no PEM public key"},
           {pair.private_pem, "private key"},
           {good + pair.private_pem, "private key"},
           {KeyPair("P-384").public_pem, "another kind"},
           {good + KeyPair("secp256k1").public_pem, "block 2 of 2"},
           {good.substr(0, 80) + "\n" + good, "block 1 of 2"},
           {"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n" + good, "block 1 of 2"}})
    EXPECT_THAT([&] { Key::all_public_from(text); }, ThrowsMessage<base::Error>(HasSubstr(cause))) << cause;
}

}  // namespace
}  // namespace release
