#include "kube/renewable_credentials.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "kube/certificate.hpp"

namespace kube {

bool supersedes(std::string_view renewed_pem, std::string_view original_pem) {
  if (renewed_pem.empty() || original_pem.empty()) return false;
  const Certificate renewed = read_chain(renewed_pem);
  const Certificate original = read_chain(original_pem);
  return renewed.subject == original.subject && renewed.not_after >= original.not_after;
}

RenewableCredentials::RenewableCredentials(std::shared_ptr<Credentials> original, std::filesystem::path file)
    : original_(std::move(original)), file_(std::move(file)) {
  std::error_code absent;
  if (!std::filesystem::exists(file_, absent)) return;
  try {
    const std::string saved = base::read_file(file_);
    const auto chain_start = std::min(saved.find("-----BEGIN CERTIFICATE-----"), saved.size());
    renew(saved.substr(chain_start), saved.substr(0, chain_start));
  } catch (const base::Error& error) {
    base::log::warn("passing over a renewed certificate", {{"file", file_.string()}, {"cause", error.what()}});
  }
}

base::Task<std::shared_ptr<const Identity>> RenewableCredentials::current() {
  const auto original = co_await original_->current();
  if (renewal_.certificate_pem.empty() || renewal_refused_) co_return original;
  if (original != chosen_for_) {
    chosen_ = original;
    if (supersedes(renewal_.certificate_pem, original->certificate_pem)) {
      renewal_.authorization = original->authorization;
      chosen_ = std::make_shared<const Identity>(renewal_);
    }
    chosen_for_ = original;
  }
  co_return chosen_;
}

// The renewal may be from a hub that has since been rebuilt, so a refusal of either gives the other its turn.
void RenewableCredentials::refused(const Identity& identity) {
  renewal_refused_ = identity.certificate_pem == renewal_.certificate_pem;
  original_->refused(identity);
}

void RenewableCredentials::renew(std::string certificate_pem, std::string key_pem) {
  require_pair(certificate_pem, key_pem);
  renewal_ = {.certificate_pem = std::move(certificate_pem), .key_pem = std::move(key_pem)};
  renewal_refused_ = false;
  chosen_for_.reset();
}

void RenewableCredentials::save() const {
  if (file_.empty()) base::fail("there is no state directory to save it in");
  base::write_private_file(file_, renewal_.key_pem + renewal_.certificate_pem);
}

}  // namespace kube
