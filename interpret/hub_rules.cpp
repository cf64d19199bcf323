#include "interpret/hub_rules.hpp"

#include "interpret/customization.hpp"
#include "interpret/operation.hpp"
#include "interpret/webhook.hpp"
#include "kube/object.hpp"
#include "kube/watch.hpp"

namespace interpret {
namespace {

using base::Json;

// A plain Kubernetes hub never gets these kinds, and should hardly notice being asked.
constexpr base::Backoff kAskAgainForKind{.first = std::chrono::seconds(20), .longest = std::chrono::minutes(15)};
constexpr int kSlowHeartbeatsBeforeAskingAgain = 360;

Json agent_webhooks(const Json& configuration) {
  base::Array used;
  for (const auto& hook : base::items(configuration, {"webhooks"})) {
    const auto is_ours = [](const Json& rule) {
      const auto names = [&](Operation each) { return base::lists(rule, {"operations"}, names_of(each).webhook); };
      return base::lists(rule, {"operations"}, "*") || std::ranges::any_of(kOperations, names);
    };
    if (std::ranges::any_of(base::items(hook, {"rules"}), is_ours)) used.push_back(hook);
  }
  return used.empty() ? Json() : Json(std::move(used));
}

kube::Selection all_of(std::string_view plural) { return {.path = kube::api_path(kConfigApiVersion, plural)}; }

Json service_address(const Json& service) {
  base::Object spec;
  for (const std::string_view key : {"type", "clusterIP", "externalName", "ports"}) {
    if (const Json* value = base::find(service, {"spec", key})) spec[key] = *value;
  }
  return spec;
}

}  // namespace

// The useful part of each object in one collection, by name. A list takes effect only when it is whole.
class HubRules::Mirror : public std::enable_shared_from_this<Mirror> {
 public:
  using Extract = Json (*)(const Json&);

  Mirror(HubRules& owner, kube::Selection selection, Extract extract)
      : owner_(owner), selection_(std::move(selection)), extract_(extract) {
    watch();
  }

  // Null before the first list.
  [[nodiscard]] const Json& parts() const { return parts_; }

 private:
  void watch() {
    watch_.emplace(
        owner_.hub_, selection_,
        kube::WatchHandlers{.list_started = [this] { listing_ = base::Object(); },
                            .changed = [this](kube::Change change, const Json& object) { take(change, object); },
                            .list_finished = [this] { replace(std::exchange(listing_, nullptr)); },
                            .failed = [this](const kube::Reply& reply) { refused(reply); }});
  }

  void take(kube::Change change, const Json& object) {
    Json& parts = change == kube::Change::listed ? listing_ : parts_;
    if (Json part = change == kube::Change::deleted ? Json() : extract_(object); part.is_null()) {
      base::erase(parts, {kube::name_of(object)});
    } else {
      base::ensure(parts, {kube::name_of(object)}) = std::move(part);
    }
    if (change != kube::Change::listed) owner_.publish();
  }

  void replace(Json parts) {
    parts_ = std::move(parts);
    owner_.publish();
  }

  void refused(const kube::Reply& reply) {
    if (reply.not_found()) return count_as_empty();
    if (!reply.forbidden()) return;
    // A webhook can still be reached by its Service's DNS name.
    if (extract_ == service_address) return parts_.is_null() ? replace(base::Object()) : void();
    base::spawn(look_for_api(weak_from_this(), &owner_.hub_));
  }

  void count_as_empty() {
    if (!watch_) return;
    watch_.reset();
    // At a slow heartbeat, asking is a large part of the traffic at rest.
    const base::Duration rest =
        base::jittered(kSlowHeartbeatsBeforeAskingAgain * owner_.hub_.endpoint().slow_heartbeat);
    base::spawn(watch_later(weak_from_this(), std::max(kAskAgainForKind.delay(++times_missing_), rest)));
    replace(base::Object());
  }

  // A hub checks rights before it looks for the kind. Rules that exist but may not be read are waited for.
  static base::Task<> look_for_api(std::weak_ptr<Mirror> weak, kube::Client* hub) {
    if (weak.expired()) co_return;
    const kube::Reply reply = co_await hub->get(kube::api_path(kConfigApiVersion, ""));
    if (const auto self = weak.lock(); self && reply.not_found()) self->count_as_empty();
  }

  static base::Task<> watch_later(std::weak_ptr<Mirror> weak, base::Duration delay) {
    co_await base::sleep(delay);
    if (const auto self = weak.lock()) self->watch();
  }

  HubRules& owner_;
  kube::Selection selection_;
  Extract extract_;
  Json parts_;
  Json listing_;
  unsigned times_missing_ = 0;
  std::optional<kube::Watch> watch_;
};

HubRules::HubRules(kube::Client& hub, Listener listener)
    : hub_(hub),
      listener_(std::move(listener)),
      customizations_(std::make_shared<Mirror>(*this, all_of("resourceinterpretercustomizations"), customization_spec)),
      webhooks_(std::make_shared<Mirror>(*this, all_of("resourceinterpreterwebhookconfigurations"), agent_webhooks)) {}

void HubRules::follow_services() {
  std::map<std::string, std::shared_ptr<Mirror>> needed;
  for (const auto& configuration : base::fields(webhooks_->parts())) {
    for (const auto& hook : base::items(configuration.value())) {
      const std::string service = service_of(hook);
      // Any other text is no Service's name, and would change the meaning of the selector.
      if (std::ranges::count(service, '/') != 1 ||
          service.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-/") != std::string::npos) {
        continue;
      }
      const auto slash = service.find('/');
      auto& mirror = services_[service];
      if (!mirror) {
        const auto fields =
            fmt::format("metadata.namespace={},metadata.name={}", service.substr(0, slash), service.substr(slash + 1));
        const kube::Selection one{.path = kube::api_path("v1", "services"), .fields = fields};
        mirror = std::make_shared<Mirror>(*this, one, service_address);
      }
      needed[service] = mirror;
    }
  }
  services_ = std::move(needed);
}

void HubRules::publish() {
  follow_services();
  if (customizations_->parts().is_null() || webhooks_->parts().is_null()) return;
  Json snapshot = base::Object{{"customizations", customizations_->parts()}, {"webhooks", webhooks_->parts()}};
  for (const auto& [name, mirror] : services_) {
    if (mirror->parts().is_null()) return;
    for (const auto& only : base::fields(mirror->parts())) base::ensure(snapshot, {"services", name}) = only.value();
  }
  const auto hash = base::hash_json(snapshot);
  if (std::exchange(published_, hash) != hash) listener_(snapshot);
}

}  // namespace interpret
