#include "interpret/interpreter.hpp"

#include "interpret/kind_rules.hpp"
#include "kube/object.hpp"
#include "kube/watch.hpp"

namespace interpret {
namespace {

const KindRules& built_in_rules(const kube::Json& object) {
  static constexpr KindRules kDefaults;
  const KindRules* rules = kubernetes_rules(kube::api_version_of(object), kube::kind_of(object));
  return rules != nullptr ? *rules : kDefaults;
}

}  // namespace

struct Interpreter::Rules {};

Interpreter::Interpreter() = default;
Interpreter::~Interpreter() = default;

kube::Task<kube::Json> Interpreter::retain(kube::Json desired, const kube::Json& live) {
  copy_retained(built_in_rules(desired), desired, live);
  co_return desired;
}

void Interpreter::drop_retained(kube::Json& live, const kube::Json& desired) const {
  interpret::drop_retained(built_in_rules(desired), live, desired);
}

kube::Task<Reflection> Interpreter::reflect(const kube::Json& live) {
  const KindRules& rules = built_in_rules(live);
  co_return Reflection{.status = rules.status != nullptr ? rules.status(live) : kube::keep(kube::at(live, {"status"})),
                       .health = rules.healthy == nullptr || rules.healthy(live) ? Health::healthy : Health::unhealthy};
}

std::uint64_t Interpreter::revision(std::string_view /*api_version*/, std::string_view /*kind*/) const { return 0; }

}  // namespace interpret
