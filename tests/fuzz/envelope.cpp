#include "release/envelope.hpp"

#include "tests/fuzz/fuzz.hpp"

namespace {

// The seed is signed with this key, whose private half was thrown away.
constexpr std::string_view kTrustedKey = R"(-----BEGIN PUBLIC KEY-----
MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEjtNm32+7RyY7nJndio5QoRv2E46M
clkXkD/OSX1v85dgXMxf4hzaTkJ3J87sb0AUIs27bk3IHLOPym7Fkllakg==
-----END PUBLIC KEY-----
)";
constexpr std::string_view kOnlySignedPayload = "signed";

}  // namespace

void fuzz::try_input(std::string_view input) {
  static const auto trusted = without_refusal([] { return release::Key::all_public_from(kTrustedKey); });
  if (input.starts_with("-----")) return require(!release::Key::all_public_from(input).empty(), "a key file has a key");
  const release::Opened unchecked = release::open_envelope(input, {});
  require(unchecked.signer == 0, "nobody vouches for an envelope that was opened without keys");
  const release::Opened opened = release::open_envelope(input, trusted);
  require(opened.payload == kOnlySignedPayload && opened.payload == unchecked.payload, "only what was signed verifies");
  require(opened.signer == trusted.front().fingerprint(), "the signer is named");
}
