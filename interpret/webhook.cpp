#include "interpret/webhook.hpp"

#include <algorithm>

#include <boost/url/parse.hpp>
#include <boost/url/url.hpp>

#include "base/json_patch.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"
#include "kube/watch.hpp"
#include "net/proxy.hpp"
#include "net/route.hpp"

namespace interpret {
namespace {

using base::Json;

constexpr std::string_view kContextKind = "ResourceInterpreterContext";
constexpr std::int64_t kLongestWebhookSeconds = 30;
constexpr base::Duration kWebhookPatience = std::chrono::seconds(1);

bool lists(const Json& rule, std::string_view list, std::string_view value) {
  return base::lists(rule, {list}, value) || base::lists(rule, {list}, "*");
}

std::string host_of_service(const Json& service, const std::string& dns_name, std::int64_t port) {
  if (service.is_null()) return dns_name;
  if (base::text(service, {"type"}) == "ExternalName") return std::string(base::text(service, {"externalName"}));
  const auto address = base::text(service, {"clusterIP"});
  if (address.empty() || address == "None") base::fail("its Service has no cluster IP");
  if (std::ranges::none_of(base::items(service, {"ports"}),
                           [&](const Json& each) { return base::integer(each, {"port"}) == port; })) {
    base::fail("its Service has no port {}", port);
  }
  return std::string(address);
}

WebhookAddress address_by_service(const Json& reference, const Json& service) {
  const auto dns_name = fmt::format("{}.{}.svc", base::text(reference, {"name"}), base::text(reference, {"namespace"}));
  const auto port = base::integer(reference, {"port"}, 443);
  const net::Route::Hop hop{.host = host_of_service(service, dns_name, port), .port = std::to_string(port)};
  const auto path = base::text(reference, {"path"});
  boost::urls::url escaped;
  escaped.set_path(fmt::format("{}{}", path.starts_with('/') ? "" : "/", path));
  return {.endpoint = {.url = "https://" + hop.authority(), .tls_server_name = dns_name},
          .path = std::string(escaped.encoded_path())};
}

WebhookAddress address_by_url(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  if (!url || url->scheme_id() != boost::urls::scheme::https) base::fail("it has neither an https URL nor a Service");
  return {.endpoint = {.url = "https://" + std::string(url->encoded_host_and_port())},
          .path = url->encoded_path().empty() ? "/" : std::string(url->encoded_path())};
}

std::string refusal_text(const Question& question, std::string_view message) {
  if (question.confidential()) return "its reason is withheld because the object is a Secret";
  return message.empty() ? "it gave no reason" : base::printable(base::shortened(message, 1000));
}

Json patched(const Question& question, const Json& response) {
  Json object = kube::keep(*question.object);
  const auto patch = base::from_base64(base::text(response, {"patch"}));
  if (!patch || base::at(response, {"patch"}).is_structured()) base::fail("its patch is not base64");
  if (patch->empty()) return object;
  if (base::text(response, {"patchType"}) != "JSONPatch") base::fail("its patchType is not JSONPatch");
  // Go writes a list of no operations as null.
  if (const Json operations = base::parse_json(*patch); !operations.is_null())
    base::apply_json_patch(object, operations);
  return object;
}

struct Webhook {
  std::string name;
  Json hook;
  Json service;
  std::string path;
  std::shared_ptr<kube::Client> client;

  base::Task<Json> operator()(Question question) {
    if (!client) connect();
    const auto seconds = std::clamp<std::int64_t>(base::integer(hook, {"timeoutSeconds"}, kLongestWebhookSeconds), 1,
                                                  kLongestWebhookSeconds);
    const std::string uid = base::random_uuid();
    kube::Request request{.method = "POST",
                          .path = fmt::format("{}?timeout={}s", path, seconds),
                          .body = base::to_json(webhook_request(question, uid)),
                          .timeout = std::chrono::seconds(seconds)};
    const auto began = base::Clock::now();
    const kube::Reply reply = co_await client->send(std::move(request));
    if (!reply.ok()) {
      const std::string cause =
          reply.unanswered() ? reply.failure
                             : fmt::format("it answered {}: {}", reply.code, refusal_text(question, reply.problem()));
      if (base::Clock::now() - began >= kWebhookPatience) throw Overrun(cause);
      throw base::Error(cause);
    }
    co_return webhook_answer(question, uid, reply.json());
  }

  void connect() {
    if (!base::lists(hook, {"interpreterContextVersions"}, "v1alpha1")) {
      base::fail("its interpreterContextVersions lack v1alpha1");
    }
    WebhookAddress address = webhook_address(hook, service);
    path = std::move(address.path);
    client = std::make_shared<kube::Client>(std::move(address.endpoint), kube::ClientOptions{.name = name});
  }
};

}  // namespace

bool webhook_covers(const Json& hook, Operation operation, std::string_view api_version, std::string_view kind) {
  return std::ranges::any_of(base::items(hook, {"rules"}), [&](const Json& rule) {
    return lists(rule, "kinds", kind) && lists(rule, "operations", names_of(operation).webhook) &&
           lists(rule, "apiGroups", kube::group_part(api_version)) &&
           lists(rule, "apiVersions", kube::version_part(api_version));
  });
}

std::string service_of(const Json& hook) {
  const Json& service = base::at(hook, {"clientConfig", "service"});
  if (!service.is_object()) return {};
  return fmt::format("{}/{}", base::text(service, {"namespace"}), base::text(service, {"name"}));
}

WebhookAddress webhook_address(const Json& hook, const Json& service) {
  const Json& config = base::at(hook, {"clientConfig"});
  WebhookAddress address = service_of(hook).empty() ? address_by_url(base::text(config, {"url"}))
                                                    : address_by_service(base::at(config, {"service"}), service);
  auto authority = base::from_base64(base::text(config, {"caBundle"}));
  if (!authority) base::fail("its caBundle is not base64");
  address.endpoint.authority_pem = std::move(*authority);
  if (service.is_null()) address.endpoint.proxy_url = net::proxy_from_environment(address.endpoint.url);
  return address;
}

Json webhook_request(const Question& question, std::string_view uid) {
  const Json& object = *question.object;
  const auto api_version = kube::api_version_of(object);
  base::Object request{{"uid", uid},
                       {"kind", base::Object{{"group", kube::group_part(api_version)},
                                             {"version", kube::version_part(api_version)},
                                             {"kind", kube::kind_of(object)}}},
                       {"name", kube::name_of(object)},
                       {"operation", names_of(question.operation).webhook},
                       {"object", object},
                       {"replicas", 0}};
  if (!kube::namespace_of(object).empty()) request["namespace"] = kube::namespace_of(object);
  if (question.observed != nullptr) request["observedObject"] = *question.observed;
  return base::Object{{"apiVersion", kConfigApiVersion}, {"kind", kContextKind}, {"request", std::move(request)}};
}

Json webhook_answer(const Question& question, std::string_view uid, const Json& reply) {
  const Json& response = base::at(reply, {"response"});
  if (base::text(response, {"uid"}) != uid) base::fail("its reply has no response with the request's uid");
  if (!base::flag(response, {"successful"})) {
    base::fail("it refused: {}", refusal_text(question, base::text(response, {"status", "message"})));
  }
  if (question.operation == Operation::retain) return patched(question, response);
  if (question.operation == Operation::health) {
    if (!base::at(response, {"healthy"}).is_bool()) base::fail("its response has no `healthy`");
    return base::flag(response, {"healthy"});
  }
  if (!base::at(response, {"rawStatus"}).is_object()) base::fail("its response has no `rawStatus`");
  return base::at(response, {"rawStatus"});
}

std::shared_ptr<Rule> webhook_rule(const std::string& name, Json hook, Json service) {
  const Bulkhead::Options lanes{.proven_calls = 3, .untried_calls = 2, .patience = kWebhookPatience};
  const Webhook webhook{"webhook " + name, std::move(hook), std::move(service)};
  return std::make_shared<Rule>(webhook.name, lanes, webhook);
}

}  // namespace interpret
