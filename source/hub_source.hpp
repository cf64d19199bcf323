#pragma once

#include "source/source.hpp"
#include "source/work_fetcher.hpp"

namespace source {

// What to PUT to add or remove our finalizer, given the Work's present metadata. Empty if nothing is to be done, or if
// the Work is no longer the stored one.
std::optional<base::Json> with_finalizer(const base::Json& stored, const base::Json& now, bool present);

// A cluster's Works on a hub, which need no more verbs than `karmadactl register` grants. It lists and watches their
// metadata, and fetches only those that are wanted whole.
class HubSource final : public Source {
 public:
  // At most `slots` writes are in flight, so that a hub that hangs leaves workers free to repair the member.
  HubSource(kube::Client& hub, std::string_view cluster, int slots);

  [[nodiscard]] bool is_folder() const override { return false; }
  void follow(Handlers handlers) override;
  void relist() override;
  base::Task<> list_once(std::function<void(const base::Json&)> each) override;
  base::Task<std::string> write_status(const std::string& name, const std::string& version,
                                       const base::Json& status) override;
  base::Task<> set_finalizer(const base::Json& stored, bool present) override;
  [[nodiscard]] base::Clock::time_point complete_until() const override { return fetcher_.complete_until(); }

 private:
  [[nodiscard]] std::string path(std::string_view name = {}) const;
  base::Task<kube::Reply> send(kube::Request request);
  base::Task<kube::Reply> write_finalizers(std::string path, const base::Json& work);
  void see(kube::Change change, const base::Json& work);
  base::Task<> see_postponed(std::string name);

  kube::Client& hub_;
  std::string ns_;
  int free_slots_;
  bool stalled_ = false;
  base::Clock::time_point next_patch_;
  base::Signal freed_;
  Handlers handlers_;
  WorkFetcher fetcher_;
  std::size_t listed_ = 0;
  // The events that came while a Work's status was being written. Only the reply tells which of them is its echo.
  std::map<std::string, std::vector<base::Json>, std::less<>> postponed_;
  std::optional<kube::Watch> watch_;
};

}  // namespace source
