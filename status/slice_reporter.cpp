#include "status/slice_reporter.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "kube/object.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace status {
namespace {

using base::Json;

constexpr std::string_view kExportApiVersion = "multicluster.x-k8s.io/v1alpha1";
constexpr std::string_view kSliceApiVersion = "discovery.k8s.io/v1";
// Past this many names a selector would outgrow a URL, and the slices are sifted here instead.
constexpr std::size_t kMostNamesInSelector = 64;
constexpr std::size_t kLongestServiceName = 63;
// Lets a burst of changes become one list and one write.
constexpr base::Duration kRestBetweenReports{100};

bool holds_kind(const Json& work, std::string_view api_version, std::string_view kind) {
  return std::ranges::any_of(base::items(work, {"spec", "workload", "manifests"}), [&](const Json& manifest) {
    return kube::kind_of(manifest) == kind && kube::api_version_of(manifest) == api_version;
  });
}

Json value_named(const std::map<std::string, Json, std::less<>>& values, const std::string& name) {
  const auto found = values.find(name);
  return found == values.end() ? Json() : found->second;
}

std::string slice_selector(const std::set<std::pair<std::string, std::string>>& services) {
  std::set<std::string_view> names;
  for (const auto& [ns, name] : services) names.insert(name);
  if (names.size() > kMostNamesInSelector) return "kubernetes.io/service-name";
  return fmt::format("kubernetes.io/service-name in ({})", fmt::join(names, ","));
}

}  // namespace

SliceReporter::SliceReporter(kube::Client& hub, kube::Client& member, Options options)
    : hub_(hub), member_(member), options_(std::move(options)), ns_(work::execution_space(options_.cluster)) {}

void SliceReporter::works_list_started() {
  works_listed_ = false;
  export_works_.clear();
  provider_works_.clear();
  reports_.clear();
}

void SliceReporter::work_changed(kube::Change change, const Json& work) {
  const std::string name(kube::name_of(work));
  const bool exists = change != kube::Change::deleted;
  const bool is_report = exists && is_slice_report(work);
  if (is_report) take_report(work);
  if (is_report || reports_.erase(name) > 0 || slices_.contains(name)) {
    due_.emplace(name);
    news_.set();
  }

  if (export_works_.erase(name) > 0 || provider_works_.erase(name) > 0) news_.set();
  if (!exists) return;
  if (options_.service_exports && holds_kind(work, kExportApiVersion, "ServiceExport")) {
    export_works_.emplace(name);
    // The ServiceExport's CRD may have arrived with this Work.
    if (std::exchange(exports_unserved_, false) && export_watch_) export_watch_->relist();
    news_.set();
  } else if (options_.multi_cluster_services && !kube::is_terminating(work) &&
             holds_kind(work, "networking.karmada.io/v1alpha1", "MultiClusterService")) {
    provider_works_.emplace(name, Service(kube::label(work, kForMultiCluster.namespace_label),
                                          kube::label(work, kForMultiCluster.name_label)));
    news_.set();
  }
}

void SliceReporter::works_list_finished() {
  works_listed_ = true;
  review_all();
}

// The reply to a write and the watch race each other.
void SliceReporter::take_report(const Json& work) {
  Json& known = reports_[std::string(kube::name_of(work))];
  if (kube::version_number(kube::version_of(work)) < kube::version_number(kube::version_of(known))) return;
  known = work;
  base::erase(known, {"metadata", "managedFields"});
  base::erase(known, {"status"});
}

void SliceReporter::review_all() {
  watches_outdated_ = true;
  for (const auto& [name, report] : reports_) due_.insert(name);
  for (const auto& [name, slice] : slices_) due_.insert(name);
  news_.set();
}

void SliceReporter::follow() {
  if (works_listed_) follow_exports();
  if (works_listed_ && exports_listed_) follow_slices();
  watches_outdated_ = false;
}

void SliceReporter::follow_exports() {
  const bool needed =
      options_.service_exports && (!export_works_.empty() || std::ranges::any_of(reports_, [](const auto& each) {
        return !kube::is_terminating(each.second) && is_reported_by(each.second, kForExport);
      }));
  if (needed == export_watch_.has_value()) return;
  export_watch_.reset();
  exported_.clear();
  exports_listed_ = !needed;
  if (!needed) return;
  const auto changed = [this](kube::Change change, const Json& object) {
    const Service service(kube::namespace_of(object), kube::name_of(object));
    const bool news = change == kube::Change::deleted ? exported_.erase(service) > 0 : exported_.insert(service).second;
    if (news && exports_listed_) review_all();
  };
  const auto started = [this] {
    exported_.clear();
    exports_listed_ = false;
  };
  const auto finished = [this] {
    exports_listed_ = true;
    review_all();
  };
  const auto failed = [this, finished](const kube::Reply& reply) {
    exports_unserved_ = reply.not_found();
    if (!exports_unserved_) return;
    exported_.clear();
    finished();
  };
  export_watch_.emplace(
      member_, kube::Selection{.path = kube::api_path(kExportApiVersion, "serviceexports"), .metadata_only = true},
      kube::WatchHandlers{.list_started = started, .changed = changed, .list_finished = finished, .failed = failed});
}

void SliceReporter::follow_slices() {
  std::set<Service> provided;
  for (const auto& [name, service] : provider_works_) provided.insert(service);
  if (std::exchange(provided_, provided) != provided) review_all();

  std::set<Service> wanted = std::move(provided);
  wanted.insert(exported_.begin(), exported_.end());
  std::erase_if(wanted, [this](const Service& each) {
    return each.second.empty() || each.second.size() > kLongestServiceName || !options_.scope.has_namespace(each.first);
  });
  if (wanted == followed_) return;
  followed_ = std::move(wanted);
  slice_watch_.reset();
  slices_.clear();
  slices_listed_ = followed_.empty();
  if (followed_.empty()) return review_all();
  const auto started = [this] {
    slices_.clear();
    slices_listed_ = false;
  };
  const auto finished = [this] {
    slices_listed_ = true;
    review_all();
  };
  slice_watch_.emplace(
      member_,
      kube::Selection{.path = kube::api_path(kSliceApiVersion, "endpointslices"), .labels = slice_selector(followed_)},
      kube::WatchHandlers{.list_started = started,
                          .changed = [this](kube::Change change, const Json& slice) { take_slice(change, slice); },
                          .list_finished = finished});
}

void SliceReporter::take_slice(kube::Change change, const Json& item) {
  Json slice = kube::keep(item);
  base::ensure(slice, {"apiVersion"}) = kSliceApiVersion;
  base::ensure(slice, {"kind"}) = "EndpointSlice";
  base::erase(slice, {"metadata", "managedFields"});
  std::string name = work::name_for(slice);
  if (change != kube::Change::deleted &&
      followed_.contains(Service(kube::namespace_of(slice), service_of_slice(slice)))) {
    slices_[name] = std::move(slice);
  } else if (slices_.erase(name) == 0) {
    return;
  }
  due_.insert(std::move(name));
  news_.set();
}

Interests SliceReporter::interests_in(const Json& slice) const {
  const Service service(kube::namespace_of(slice), service_of_slice(slice));
  const auto interest = [&](bool enabled, const std::set<Service>& services) {
    if (!enabled) return Interest::off;
    return services.contains(service) ? Interest::wanted : Interest::unwanted;
  };
  return {.exported = interest(options_.service_exports, exported_),
          .multi_cluster = interest(options_.multi_cluster_services, provided_)};
}

base::Task<> SliceReporter::run() {
  for (;;) {
    if (due_.empty()) {
      co_await news_.wait();
    } else {
      co_await news_.wait_for(retry_.next_delay());
    }
    co_await write_due();
    co_await base::sleep(kRestBetweenReports);
  }
}

base::Task<> SliceReporter::write_due() {
  follow();
  for (const auto& name : std::exchange(due_, {})) {
    if (watches_outdated_) follow();
    bool written = false;
    try {
      if (works_listed_ && exports_listed_ && slices_listed_) written = co_await write(name);
    } catch (const std::exception& error) {
      retry_.failed(error, fmt::format("Work {}: ", name));
    }
    if (!written) due_.insert(name);
  }
  if (due_.empty()) retry_.succeeded();
}

base::Task<bool> SliceReporter::write(std::string name) {
  const Json report = value_named(reports_, name);
  // The report is looked at again once the hub has deleted it.
  if (kube::is_terminating(report)) co_return true;
  const Json slice = value_named(slices_, name);
  const Json wanted = wanted_report(report, slice, interests_in(slice), ns_);
  if (wanted == report) co_return true;
  if (!options_.may_write()) co_return false;

  kube::Request request{.method = report.is_null() ? "POST" : "PUT",
                        .path = kube::api_path(work::kApiVersion, "works", ns_, report.is_null() ? "" : name),
                        .body = base::to_json(wanted)};
  if (wanted.is_null()) {
    const base::Object unchanged{{"uid", kube::uid_of(report)}, {"resourceVersion", kube::version_of(report)}};
    request.method = "DELETE";
    request.body = base::to_json(base::Object{{"preconditions", unchanged}});
  }
  const kube::Reply reply = co_await hub_.send(std::move(request));
  if (reply.lost_race() && report.is_null() && !reports_.contains(name)) {
    base::fail("a Work of that name exists and is not a report, so it is left alone");
  }
  if (reply.lost_race()) co_return false;
  if (!report.is_null() && reply.not_found()) {
    reports_.erase(name);
    co_return false;
  }
  // A Work that has finalizers comes back from a DELETE too, as terminating.
  if (const Json stored = reply.json(); is_slice_report(stored) && (report.is_null() || reports_.contains(name))) {
    take_report(stored);
  }
  co_return true;
}

}  // namespace status
