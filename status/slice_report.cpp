#include "status/slice_report.hpp"

#include <set>

#include "base/text.hpp"
#include "kube/object.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"
#include "work/stamp.hpp"

namespace status {
namespace {

using base::Json;

constexpr std::string_view kReportedBy = "endpointslice.karmada.io/managed-by";

std::set<std::string, std::less<>> reporters_of(const Json& report) {
  const auto words = base::split(kube::label(report, kReportedBy), '.');
  return {words.begin(), words.end()};
}

void add_collector(Json& report, const Collector& collector, const Json& slice) {
  kube::set_label(report, collector.namespace_label, kube::namespace_of(slice));
  kube::set_label(report, collector.name_label, service_of_slice(slice));
  if (kube::has_finalizer(report, collector.finalizer)) return;
  std::set<std::string_view> finalizers = {collector.finalizer};
  for (const auto& each : base::items(report, {"metadata", "finalizers"})) finalizers.insert(base::text(each));
  base::Array sorted(finalizers.begin(), finalizers.end());
  base::ensure(report, {"metadata", "finalizers"}) = std::move(sorted);
}

// As the hub's webhook would leave it, so that an unchanged slice compares equal.
Json slice_manifest(Json slice, const Json& report) {
  kube::set_annotation(slice, work::kTemplateUid, std::string(kube::uid_of(slice)));
  work::prune(slice);
  kube::set_label(slice, work::kManaged, "true");
  // The id that a slice inherits from its Service is another Work's.
  base::erase(slice, {"metadata", "labels", work::kPermanentId});
  if (const auto id = kube::label(report, work::kPermanentId); !id.empty())
    kube::set_label(slice, work::kPermanentId, id);
  kube::set_annotation(slice, work::kWorkName, kube::name_of(report));
  kube::set_annotation(slice, work::kWorkNamespace, kube::namespace_of(report));
  work::record_managed_keys(slice);
  return slice;
}

}  // namespace

bool is_slice_report(const Json& work) {
  const auto& manifests = base::items(work, {"spec", "workload", "manifests"});
  return !kube::label(work, kReportedBy).empty() && manifests.size() == 1 &&
         kube::kind_of(manifests[0]) == "EndpointSlice" && base::flag(work, {"spec", "suspendDispatching"}) &&
         kube::annotation(work, "endpointslice.karmada.io/provision-cluster").empty();
}

bool is_reported_by(const Json& report, const Collector& collector) {
  return reporters_of(report).contains(collector.word);
}

std::string_view service_of_slice(const Json& slice) {
  const auto manager = kube::label(slice, "endpointslice.kubernetes.io/managed-by");
  if (manager == "endpointslice-controller.karmada.io" || manager == "endpointslice-dispatch-controller.karmada.io")
    return {};
  return kube::label(slice, "kubernetes.io/service-name");
}

Json wanted_report(const Json& report, const Json& slice, Interests interests, const std::string& ns) {
  if (report.is_null() && slice.is_null()) return nullptr;
  Json wanted = report.is_null() ? kube::new_object(work::kApiVersion, "Work", ns, work::name_for(slice)) : report;
  auto words = reporters_of(report);
  bool collected = false;
  for (const auto& [collector, interest] :
       {std::pair(kForExport, interests.exported), std::pair(kForMultiCluster, interests.multi_cluster)}) {
    if (interest == Interest::wanted && !slice.is_null()) {
      collected = true;
      words.emplace(collector.word);
      add_collector(wanted, collector, slice);
    } else if (interest != Interest::off && words.erase(std::string(collector.word)) > 0) {
      base::erase(wanted, {"metadata", "labels", collector.namespace_label});
      base::erase(wanted, {"metadata", "labels", collector.name_label});
    }
  }
  if (words.empty()) return nullptr;
  // karmada-agent may have written the same words in the other order.
  if (words != reporters_of(report)) kube::set_label(wanted, kReportedBy, fmt::to_string(fmt::join(words, ".")));
  if (collected) {
    Json manifest = slice_manifest(slice, wanted);
    base::ensure(wanted, {"spec", "suspendDispatching"}) = true;
    base::ensure(wanted, {"spec", "workload", "manifests"}).emplace_array().push_back(std::move(manifest));
  }
  return wanted;
}

}  // namespace status
