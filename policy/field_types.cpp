#include "policy/field_types.hpp"

#include <span>

#include "base/text.hpp"
#include "kube/selector.hpp"
#include "policy/workload.hpp"

namespace policy {
namespace {

enum class Need : std::uint8_t { text, label, base64, count };

// In a pattern, `*` stands for each key or item.
struct TypedField {
  std::string_view pattern;
  Need need;
};

constexpr auto kOfMetadata = std::to_array<TypedField>({{"labels/*", Need::label}, {"annotations/*", Need::text}});
constexpr auto kOfConfigMap = std::to_array<TypedField>({{"data/*", Need::text}, {"binaryData/*", Need::base64}});
constexpr auto kOfSecret = std::to_array<TypedField>({{"stringData/*", Need::text}, {"data/*", Need::base64}});
constexpr auto kOfService = std::to_array<TypedField>(
    {{"spec/selector/*", Need::label}, {"spec/ports/*/port", Need::count}, {"spec/ports/*/nodePort", Need::count}});
constexpr auto kOfWorkload = std::to_array<TypedField>({{"spec/replicas", Need::count},
                                                        {"spec/parallelism", Need::count},
                                                        {"spec/completions", Need::count},
                                                        {"spec/selector/matchLabels/*", Need::label}});
constexpr auto kOfPod = std::to_array<TypedField>({{"nodeSelector/*", Need::label}});
constexpr auto kOfContainers = std::to_array<TypedField>({{"*/image", Need::text},
                                                          {"*/command/*", Need::text},
                                                          {"*/args/*", Need::text},
                                                          {"*/env/*/value", Need::text},
                                                          {"*/ports/*/containerPort", Need::count}});

// Empty if the value will do.
std::string_view why_unfit(const Json& value, Need need) {
  if (need == Need::count) {
    if (value.is_string()) return "must be a whole number; write its value in the table without quotes";
    const bool fits = value.is_int64() && value.get_int64() >= 0 && std::in_range<std::int32_t>(value.get_int64());
    return fits ? "" : "must be a whole number from 0 to 2147483647";
  }
  if (value.is_structured()) return "must be a string, not a map or a list";
  if (!value.is_string()) return "must be a string; put its value in quotes in the table";
  if (need == Need::label && !kube::is_label_value(base::text(value)))
    return "must be at most 63 letters, digits, - _ and ., with a letter or digit at each end";
  if (need == Need::base64 &&
      (base::text(value).find(' ') != std::string_view::npos || !base::from_base64(base::text(value)).has_value()))
    return "must be base64; plain text belongs in a Secret's stringData or a ConfigMap's data";
  return {};
}

// The pointer is built on the way back, so a manifest that fits costs no allocation.
std::optional<Misfit> misfit_at(const Json& value, std::string_view pattern, Need need) {
  if (value.is_null()) return std::nullopt;
  if (pattern.empty()) {
    const auto cause = why_unfit(value, need);
    return cause.empty() ? std::nullopt : std::optional(Misfit{"", std::string(cause)});
  }
  if (!value.is_structured()) return Misfit{"", "must be a map or a list"};
  const std::string_view step = base::take_until(pattern, '/');
  const auto below = [&](std::string_view key, const Json& inner) {
    auto misfit = misfit_at(inner, pattern, need);
    if (misfit) misfit->pointer.insert(0, base::pointer_step(key));
    return misfit;
  };
  if (step != "*") return below(step, base::at(value, {step}));
  for (const auto& field : base::fields(value)) {
    if (auto misfit = below(field.key(), field.value())) return misfit;
  }
  for (std::size_t i = 0; const auto& item : base::items(value)) {
    if (auto misfit = below(std::to_string(i++), item)) return misfit;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Misfit> first_misfit(const Json& manifest) {
  std::optional<Misfit> misfit;
  const auto check = [&](const base::Pointer& root, std::span<const TypedField> fields) {
    const Json* value = base::find_at(manifest, root);
    if (misfit || value == nullptr) return;
    for (const auto& [pattern, need] : fields) {
      if (!misfit) misfit = misfit_at(*value, pattern, need);
    }
    for (auto step = root.rbegin(); misfit && step != root.rend(); ++step) misfit->pointer.insert(0, "/" + *step);
  };
  check({"metadata"}, kOfMetadata);
  if (kube::api_version_of(manifest) == "v1") {
    if (kube::kind_of(manifest) == "ConfigMap") check({}, kOfConfigMap);
    if (kube::kind_of(manifest) == "Secret") check({}, kOfSecret);
    if (kube::kind_of(manifest) == "Service") check({}, kOfService);
  }
  if (auto pod = pod_spec_pointer(manifest)) {
    check({}, kOfWorkload);
    check(*pod, kOfPod);
    pod->emplace_back("containers");
    check(*pod, kOfContainers);
    pod->back() = "initContainers";
    check(*pod, kOfContainers);
    pod->pop_back();
    pod->back() = "metadata";
    check(*pod, kOfMetadata);
  }
  return misfit;
}

}  // namespace policy
