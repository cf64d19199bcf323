#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/json.hpp"

// The Work that tells the hub about one of the member's EndpointSlices. Nothing here does I/O.
namespace status {

// One of the two reasons for a report. Both may hold for the same Work.
struct Collector {
  // In the Work's managed-by label.
  std::string_view word;
  std::string_view namespace_label;
  std::string_view name_label;
  // The hub takes it off.
  std::string_view finalizer;
};

inline constexpr Collector kForExport{"ServiceExport", "endpointslice.karmada.io/namespace",
                                      "endpointslice.karmada.io/name", "karmada.io/endpointslice-controller"};
inline constexpr Collector kForMultiCluster{"MultiClusterService", "multiclusterservice.karmada.io/namespace",
                                            "multiclusterservice.karmada.io/name",
                                            "karmada.io/mcs-endpointslice-dispatch-controller"};

// `off`: the collector is not running, so its marks stay as they are.
enum class Interest : std::uint8_t { off, unwanted, wanted };
struct Interests {
  Interest exported = Interest::off;
  Interest multi_cluster = Interest::off;
};

// False for a Work that brings another cluster's slice here, or one that a user propagates.
bool is_slice_report(const base::Json& work);
bool is_reported_by(const base::Json& report, const Collector& collector);

// The name of the slice's Service. Empty for a slice that Karmada brought here, which is never reported.
std::string_view service_of_slice(const base::Json& slice);

// What the Work should be: null if there should be none. `report` and `slice` are null if they do not exist.
base::Json wanted_report(const base::Json& report, const base::Json& slice, Interests interests, const std::string& ns);

}  // namespace status
