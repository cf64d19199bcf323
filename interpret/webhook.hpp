#pragma once

#include <memory>
#include <string>

#include "interpret/rule.hpp"
#include "kube/endpoint.hpp"

// `hook` is an item of a ResourceInterpreterWebhookConfiguration's `webhooks`.
namespace interpret {

bool webhook_covers(const base::Json& hook, Operation operation, std::string_view api_version, std::string_view kind);

// "namespace/name" of the hub Service that it is reached by, or empty.
std::string service_of(const base::Json& hook);

struct WebhookAddress {
  kube::Endpoint endpoint;
  std::string path;
};
// `service` is the `spec` of that Service, or null if the hub has none. Throws base::Error.
WebhookAddress webhook_address(const base::Json& hook, const base::Json& service);

base::Json webhook_request(const Question& question, std::string_view uid);
// Throws base::Error unless the reply is a successful answer to that request.
base::Json webhook_answer(const Question& question, std::string_view uid, const base::Json& reply);

// It connects when it is first asked.
std::shared_ptr<Rule> webhook_rule(const std::string& name, base::Json hook, base::Json service);

}  // namespace interpret
