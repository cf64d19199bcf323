#include "inspect/selection.hpp"

#include <algorithm>

#include <boost/algorithm/string/case_conv.hpp>

#include "base/text.hpp"

namespace inspect {
namespace {

// The member is not asked, so that this works while it is down.
bool names_kind(std::string_view word, const kube::ObjectKey& object) {
  static const std::map<std::string_view, std::string_view> short_names{{"cj", "cronjob"},
                                                                        {"cm", "configmap"},
                                                                        {"crd", "customresourcedefinition"},
                                                                        {"deploy", "deployment"},
                                                                        {"ds", "daemonset"},
                                                                        {"hpa", "horizontalpodautoscaler"},
                                                                        {"ing", "ingress"},
                                                                        {"netpol", "networkpolicy"},
                                                                        {"ns", "namespace"},
                                                                        {"pdb", "poddisruptionbudget"},
                                                                        {"po", "pod"},
                                                                        {"pv", "persistentvolume"},
                                                                        {"pvc", "persistentvolumeclaim"},
                                                                        {"rs", "replicaset"},
                                                                        {"sa", "serviceaccount"},
                                                                        {"sc", "storageclass"},
                                                                        {"sts", "statefulset"},
                                                                        {"svc", "service"}};
  const std::string given = boost::to_lower_copy(std::string(base::take_until(word, '.')));
  const std::string kind = boost::to_lower_copy(object.kind);
  const bool is_plural =
      given == kind + "s" || given == kind + "es" || given == kind.substr(0, kind.size() - 1) + "ies";
  return (word.empty() || word == object.group) &&
         (given == kind || is_plural || (short_names.contains(given) && short_names.at(given) == kind));
}

}  // namespace

bool names_object(std::string_view word, const kube::ObjectKey& object) {
  const auto parts = base::split(word, '/');
  if (parts.empty() || parts.size() > 3 || parts.back() != object.name) return false;
  const bool in_namespace = parts.size() > 1 && parts[parts.size() - 2] == (object.ns.empty() ? "default" : object.ns);
  if (parts.size() == 3) return names_kind(parts[0], object) && in_namespace;
  return parts.size() == 1 || names_kind(parts[0], object) || in_namespace;
}

std::set<std::string> works_named(const controller::WorkCache& cache, std::string_view word) {
  if (cache.find(word)) return {std::string(word)};
  std::set<std::string> names;
  const auto is_meant = [&](const auto& object) { return names_object(word, plan::unpack(object.key)); };
  for (const auto& [name, entry] : cache.entries()) {
    if (entry->list) continue;
    if (word.empty() || std::ranges::any_of(entry->objects, is_meant)) names.emplace(name);
  }
  return names;
}

}  // namespace inspect
