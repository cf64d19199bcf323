#include "interpret/webhook.hpp"

#include <algorithm>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "kube/client.hpp"
#include "kube/json_patch.hpp"
#include "kube/object.hpp"
#include "kube/proxy.hpp"
#include "kube/route.hpp"
#include "kube/text.hpp"

namespace interpret {
namespace {

using kube::Json;

constexpr std::string_view kContextKind = "ResourceInterpreterContext";
constexpr std::int64_t kLongestWebhookSeconds = 30;
constexpr kube::Duration kWebhookPatience = std::chrono::seconds(1);

bool lists(const Json& rule, std::string_view list, std::string_view value) {
  return std::ranges::any_of(kube::items(rule, {list}),
                             [&](const Json& each) { return kube::text(each) == value || each == "*"; });
}

std::string host_of_service(const Json& service, const std::string& dns_name, std::int64_t port) {
  if (service.is_null()) return dns_name;
  if (kube::text(service, {"type"}) == "ExternalName") return std::string(kube::text(service, {"externalName"}));
  const auto address = kube::text(service, {"clusterIP"});
  if (address.empty() || address == "None") kube::fail("its Service has no cluster IP");
  if (std::ranges::none_of(kube::items(service, {"ports"}),
                           [&](const Json& each) { return kube::integer(each, {"port"}) == port; })) {
    kube::fail("its Service has no port {}", port);
  }
  return std::string(address);
}

WebhookAddress address_by_service(const Json& reference, const Json& service) {
  const auto dns_name = fmt::format("{}.{}.svc", kube::text(reference, {"name"}), kube::text(reference, {"namespace"}));
  const auto port = kube::integer(reference, {"port"}, 443);
  const kube::Route::Hop hop{.host = host_of_service(service, dns_name, port), .port = std::to_string(port)};
  const auto path = kube::text(reference, {"path"});
  boost::urls::url escaped;
  escaped.set_path(fmt::format("{}{}", path.starts_with('/') ? "" : "/", path));
  return {.endpoint = {.url = "https://" + hop.authority(), .tls_server_name = dns_name},
          .path = std::string(escaped.encoded_path())};
}

WebhookAddress address_by_url(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->scheme_id() != boost::urls::scheme::https) kube::fail("it has neither an https URL nor a Service");
  return {.endpoint = {.url = "https://" + std::string(url->encoded_host_and_port())},
          .path = url->encoded_path().empty() ? "/" : std::string(url->encoded_path())};
}

std::string refusal_text(const Question& question, std::string_view message) {
  if (question.confidential()) return "its reason is withheld because the object is a Secret";
  return message.empty() ? "it gave no reason" : kube::printable(kube::shortened(message, 1000));
}

Json patched(const Question& question, const Json& response) {
  Json object;
  object = *question.object;
  const auto patch = kube::from_base64(kube::text(response, {"patch"}));
  if (!patch || kube::at(response, {"patch"}).is_structured()) kube::fail("its patch is not base64");
  if (patch->empty()) return object;
  if (kube::text(response, {"patchType"}) != "JSONPatch") kube::fail("its patchType is not JSONPatch");
  // Go writes a list of no operations as null.
  if (const Json operations = kube::parse_json(*patch); !operations.is_null())
    kube::apply_json_patch(object, operations);
  return object;
}

class Webhook final : public Rule {
 public:
  Webhook(const std::string& name, Json hook, Json service)
      : Rule("webhook " + name, {.proven_calls = 3, .untried_calls = 2, .patience = kWebhookPatience}),
        link_name_("webhook " + name),
        hook_(std::move(hook)),
        service_(std::move(service)) {}

 private:
  kube::Task<Json> answer(Question question) override {
    if (!client_) connect();
    const auto seconds = std::clamp<std::int64_t>(kube::integer(hook_, {"timeoutSeconds"}, kLongestWebhookSeconds), 1,
                                                  kLongestWebhookSeconds);
    const std::string uid = kube::random_uuid();
    kube::Request request{.method = "POST",
                          .path = fmt::format("{}?timeout={}s", path_, seconds),
                          .body = kube::to_json(webhook_request(question, uid)),
                          .timeout = std::chrono::seconds(seconds)};
    const auto began = kube::Clock::now();
    const kube::Reply reply = co_await client_->send(std::move(request));
    if (!reply.ok()) {
      const std::string cause =
          reply.unanswered() ? reply.failure
                             : fmt::format("it answered {}: {}", reply.code, refusal_text(question, reply.problem()));
      if (kube::Clock::now() - began >= kWebhookPatience) throw Overrun(cause);
      throw kube::Error(cause);
    }
    co_return webhook_answer(question, uid, reply.json());
  }

  void connect() {
    if (std::ranges::count(kube::items(hook_, {"interpreterContextVersions"}), Json("v1alpha1")) == 0) {
      kube::fail("its interpreterContextVersions lack v1alpha1");
    }
    WebhookAddress address = webhook_address(hook_, service_);
    path_ = std::move(address.path);
    client_ = std::make_unique<kube::Client>(std::move(address.endpoint), kube::ClientOptions{.name = link_name_});
  }

  std::string link_name_;
  Json hook_;
  Json service_;
  std::string path_;
  std::unique_ptr<kube::Client> client_;
};

}  // namespace

bool webhook_covers(const Json& hook, Operation operation, std::string_view api_version, std::string_view kind) {
  return std::ranges::any_of(kube::items(hook, {"rules"}), [&](const Json& rule) {
    return lists(rule, "kinds", kind) && lists(rule, "operations", names_of(operation).webhook) &&
           lists(rule, "apiGroups", kube::group_part(api_version)) &&
           lists(rule, "apiVersions", kube::version_part(api_version));
  });
}

std::string service_of(const Json& hook) {
  const Json& service = kube::at(hook, {"clientConfig", "service"});
  if (!service.is_object()) return {};
  return fmt::format("{}/{}", kube::text(service, {"namespace"}), kube::text(service, {"name"}));
}

WebhookAddress webhook_address(const Json& hook, const Json& service) {
  const Json& config = kube::at(hook, {"clientConfig"});
  WebhookAddress address = service_of(hook).empty() ? address_by_url(kube::text(config, {"url"}))
                                                    : address_by_service(kube::at(config, {"service"}), service);
  auto authority = kube::from_base64(kube::text(config, {"caBundle"}));
  if (!authority) kube::fail("its caBundle is not base64");
  address.endpoint.authority_pem = std::move(*authority);
  if (service.is_null()) address.endpoint.proxy_url = kube::proxy_from_environment(address.endpoint.url);
  return address;
}

Json webhook_request(const Question& question, std::string_view uid) {
  const Json& object = *question.object;
  const auto api_version = kube::api_version_of(object);
  kube::Object request{{"uid", uid},
                       {"kind", kube::Object{{"group", kube::group_part(api_version)},
                                             {"version", kube::version_part(api_version)},
                                             {"kind", kube::kind_of(object)}}},
                       {"name", kube::name_of(object)},
                       {"operation", names_of(question.operation).webhook},
                       {"object", object},
                       {"replicas", 0}};
  if (!kube::namespace_of(object).empty()) request["namespace"] = kube::namespace_of(object);
  if (question.observed != nullptr) request["observedObject"] = *question.observed;
  return kube::Object{{"apiVersion", kConfigApiVersion}, {"kind", kContextKind}, {"request", std::move(request)}};
}

Json webhook_answer(const Question& question, std::string_view uid, const Json& reply) {
  const Json& response = kube::at(reply, {"response"});
  if (kube::text(response, {"uid"}) != uid) kube::fail("its reply has no response with the request's uid");
  if (!kube::flag(response, {"successful"})) {
    kube::fail("it refused: {}", refusal_text(question, kube::text(response, {"status", "message"})));
  }
  if (question.operation == Operation::retain) return patched(question, response);
  if (question.operation == Operation::health) {
    if (!kube::at(response, {"healthy"}).is_bool()) kube::fail("its response has no `healthy`");
    return kube::flag(response, {"healthy"});
  }
  if (!kube::at(response, {"rawStatus"}).is_object()) kube::fail("its response has no `rawStatus`");
  return kube::at(response, {"rawStatus"});
}

std::shared_ptr<Rule> webhook_rule(const std::string& name, Json hook, Json service) {
  return std::make_shared<Webhook>(name, std::move(hook), std::move(service));
}

}  // namespace interpret
