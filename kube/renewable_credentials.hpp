#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "kube/endpoint.hpp"

namespace kube {

// Lays a renewed client certificate over a kubeconfig's, for as long as that one has the same subject and ends no
// later.
class RenewableCredentials final : public Credentials {
 public:
  // `file` holds the renewal from an earlier run, if there was one. Empty: there is nowhere to save one.
  RenewableCredentials(std::shared_ptr<Credentials> original, std::filesystem::path file);

  base::Task<std::shared_ptr<const Identity>> current() override;
  void refused(const Identity& identity) override;

  // Each throws Error.
  void renew(std::string certificate_pem, std::string key_pem);
  void save() const;
  [[nodiscard]] const std::shared_ptr<Credentials>& original() const { return original_; }
  [[nodiscard]] const std::filesystem::path& file() const { return file_; }

 private:
  std::shared_ptr<Credentials> original_;
  std::filesystem::path file_;
  Identity renewal_;
  bool renewal_refused_ = false;
  // The last choice, and the original identity that it was made for.
  std::shared_ptr<const Identity> chosen_;
  std::shared_ptr<const Identity> chosen_for_;
};

// Whether the first certificate can stand in for the second. Throws Error if either cannot be read.
bool supersedes(std::string_view renewed_pem, std::string_view original_pem);

}  // namespace kube
