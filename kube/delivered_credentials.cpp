#include "kube/delivered_credentials.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "kube/certificate.hpp"
#include "kube/exec_credentials.hpp"

namespace kube {
namespace {

std::string hash_of_identity(const Identity& identity) {
  return std::to_string(base::hash_text(identity.authorization, base::hash_text(identity.certificate_pem)));
}

}  // namespace

Identity identity_in_secret(const base::Json& data) {
  const auto field = [&](std::string_view key) { return base::from_base64(base::text(data, {key})).value_or(""); };
  if (const std::string token = base::trimmed(field("token")); !token.empty()) return {.authorization = bearer(token)};
  Identity identity{.certificate_pem = field("tls.crt"), .key_pem = field("tls.key")};
  require_pair(identity.certificate_pem, identity.key_pem);
  return identity;
}

DeliveredCredentials::DeliveredCredentials(std::shared_ptr<Credentials> original, std::filesystem::path file)
    : original_(std::move(original)), file_(std::move(file)) {
  std::error_code absent;
  if (!std::filesystem::exists(file_, absent)) return;
  try {
    const base::Json saved = base::parse_json(base::read_file(file_));
    delivered_ = std::make_shared<const Identity>(identity_in_secret(base::at(saved, {"data"})));
    replaces_ = base::text(saved, {"replaces"});
  } catch (const base::Error& error) {
    base::log::warn("passing over a renewed credential", {{"file", file_.string()}, {"cause", error.what()}});
  }
}

base::Task<std::shared_ptr<const Identity>> DeliveredCredentials::current() {
  const auto original = co_await original_->current();
  co_return delivered_ && !delivered_refused_ && hash_of_identity(*original) == replaces_ ? delivered_ : original;
}

// A hub that was restored may know only the older of the two, so a refusal of either gives the other its turn.
void DeliveredCredentials::refused(const Identity& identity) {
  delivered_refused_ = delivered_ && identity == *delivered_;
  original_->refused(identity);
  if (on_refused) on_refused();
}

base::Task<> DeliveredCredentials::take(base::Json data) {
  const auto original = co_await original_->current();
  delivered_ = std::make_shared<const Identity>(identity_in_secret(data));
  replaces_ = hash_of_identity(*original);
  delivered_refused_ = false;
  if (file_.empty()) base::fail("there is no state directory to save the credential in");
  base::write_private_file(file_, base::to_json(base::Object{{"replaces", replaces_}, {"data", data}}));
}

}  // namespace kube
