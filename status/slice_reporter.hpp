#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "kube/retry.hpp"
#include "kube/scope.hpp"
#include "kube/watch.hpp"
#include "status/slice_report.hpp"

namespace status {

// Keeps a Work on the hub for each EndpointSlice of a Service that is exported or is a MultiClusterService's. It never
// writes to the member, and watches nothing there until a Work calls for it.
class SliceReporter {
 public:
  struct Options {
    std::string cluster;
    bool service_exports = true;
    bool multi_cluster_services = false;
    kube::Scope scope;
    // Asked before each write to the hub.
    std::function<bool()> may_write = [] { return true; };
  };

  SliceReporter(kube::Client& hub, kube::Client& member, Options options);
  // Never returns.
  base::Task<> run();

  // The watch of this cluster's Works.
  void works_list_started();
  void work_changed(kube::Change change, const base::Json& work);
  void works_list_finished();

 private:
  // Namespace and name.
  using Service = std::pair<std::string, std::string>;

  void take_report(const base::Json& work);
  void follow();
  void follow_exports();
  void follow_slices();
  void take_slice(kube::Change change, const base::Json& item);
  void review_all();
  [[nodiscard]] Interests interests_in(const base::Json& slice) const;
  base::Task<> write_due();
  // False if it has to be tried again.
  base::Task<bool> write(std::string name);

  kube::Client& hub_;
  kube::Client& member_;
  Options options_;
  std::string ns_;

  // All of these are by the name of a Work.
  std::set<std::string, std::less<>> export_works_;
  std::map<std::string, Service, std::less<>> provider_works_;
  std::map<std::string, base::Json, std::less<>> reports_;
  std::map<std::string, base::Json, std::less<>> slices_;
  std::set<std::string> due_;

  std::set<Service> exported_;
  std::set<Service> provided_;
  // The Services whose slices are being watched.
  std::set<Service> followed_;
  // A report is withdrawn for what is absent, so nothing is written unless all three lists are whole.
  bool works_listed_ = false;
  bool exports_listed_ = true;
  bool slices_listed_ = true;
  bool exports_unserved_ = false;
  bool watches_outdated_ = false;

  base::Event news_;
  kube::Retry retry_{"reporting EndpointSlices", {.longest = std::chrono::seconds(10)}, hub_};
  std::optional<kube::Watch> export_watch_;
  std::optional<kube::Watch> slice_watch_;
};

}  // namespace status
