#include "hub/signer.hpp"

#include <openssl/ec.h>
#include <openssl/err.h>

#include "base/error.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"

namespace hub {
namespace {

bool is_p256_signature(std::string_view der) {
  constexpr std::size_t kLongestSignature = 72;
  const auto* start = reinterpret_cast<const unsigned char*>(der.data());
  const auto* end = start;
  const std::unique_ptr<ECDSA_SIG, void (*)(ECDSA_SIG*)> parsed(d2i_ECDSA_SIG(nullptr, &end, std::ssize(der)),
                                                                ECDSA_SIG_free);
  ERR_clear_error();
  return parsed && end - start == std::ssize(der) && der.size() <= kLongestSignature;
}

base::Task<std::string> sign_with_key(release::Key key, std::string bytes) { co_return key.sign(bytes); }

base::Task<std::string> sign_with_command(std::string command, std::string bytes) {
  std::string printed;
  const std::function<void()> job = [&] {
    // Long enough for someone to touch a hardware key.
    printed = base::output_of("/bin/sh", {"-c", command}, {}, std::chrono::minutes(2), bytes);
  };
  try {
    co_await base::off_loop(job);
  } catch (const base::Error& error) {
    base::fail("--sign-command failed: {}", error.what());
  }
  // A pipeline exits 0 even if its first command has failed.
  std::string signature = base::from_base64(printed).value_or("");
  if (!is_p256_signature(signature))
    base::fail("--sign-command did not print a DER signature of ECDSA on P-256 in base64");
  co_return signature;
}

}  // namespace

Signer key_signer(release::Key key) {
  return [key = std::move(key)](std::string bytes) { return sign_with_key(key, std::move(bytes)); };
}

Signer command_signer(std::string command) {
  return [command = std::move(command)](std::string bytes) { return sign_with_command(command, std::move(bytes)); };
}

}  // namespace hub
