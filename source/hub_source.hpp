#pragma once

#include "source/source.hpp"

namespace source {

// A cluster's Works on a hub, with no more verbs than `karmadactl register` grants.
class HubSource final : public Source {
 public:
  // At most `slots` writes are in flight, so that a hub that hangs leaves workers free to repair the member.
  HubSource(kube::Client& hub, std::string_view cluster, int slots);

  [[nodiscard]] bool is_folder() const override { return false; }
  void follow(kube::WatchHandlers handlers) override;
  void relist() override;
  base::Task<> list_once(std::function<void(const base::Json&)> each) override;
  base::Task<std::string> write_status(const std::string& name, const std::string& version,
                                       const base::Json& status) override;
  base::Task<base::Json> set_finalizer(const std::string& name, const std::string& uid, bool present) override;

 private:
  [[nodiscard]] std::string path(std::string_view name = {}) const;
  base::Task<kube::Reply> send(kube::Request request);

  kube::Client& hub_;
  std::string ns_;
  int free_slots_;
  bool stalled_ = false;
  base::Signal freed_;
  std::optional<kube::Watch> watch_;
};

}  // namespace source
