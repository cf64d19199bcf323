#include "tests/e2e/harness/admission.hpp"

#include <httplib.h>

#include <atomic>
#include <thread>

#include <gtest/gtest.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"
#include "tests/e2e/harness/server.hpp"
#include "tests/e2e/harness/waiting.hpp"
#include "tests/support/yaml.hpp"

namespace e2e {

struct AdmissionWebhook::Listener {
  httplib::SSLServer server{(servers_folder() / "server.crt").c_str(), (servers_folder() / "server.key").c_str()};
  std::atomic<bool> called = false;
  std::jthread thread;

  ~Listener() { server.stop(); }
};

AdmissionWebhook::AdmissionWebhook(const std::string& ns, const std::vector<std::string>& resources, Review review)
    : listener_(std::make_unique<Listener>()) {
  httplib::SSLServer& server = listener_->server;
  server.set_keep_alive_timeout(1);
  server.Post("/", [this, review = std::move(review)](const httplib::Request& heard, httplib::Response& said) {
    Json body = base::parse_json(heard.body);
    const Json request = base::at(body, {"request"});
    Json response = base::text(request, {"kind", "kind"}) == "PodTemplate" ? allow() : review(request);
    base::ensure(response, {"uid"}) = base::at(request, {"uid"});
    base::erase(body, {"request"});
    base::ensure(body, {"response"}) = std::move(response);
    said.set_content(base::to_json(body), "application/json");
    listener_->called = true;
  });
  const int port = server.bind_to_any_port("127.0.0.1");
  listener_->thread = std::jthread([&server] { server.listen_after_bind(); });
  eventually("the webhook listens", [&] { return server.is_running(); });

  Json hook = support::yaml(fmt::format(
      R"({{name: admit.example.com, admissionReviewVersions: [v1], sideEffects: None,
           namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {}}}}},
           clientConfig: {{url: "https://127.0.0.1:{}/"}},
           rules: [{{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [podtemplates, {}]}}]}})",
      ns, port, fmt::join(resources, ", ")));
  base::ensure(hook, {"clientConfig", "caBundle"}) = base::to_base64(base::read_file(servers_folder() / "ca.crt"));
  configuration_ = kube::new_object("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "",
                                    fmt::format("{}-{}", ns, port));
  base::ensure(configuration_, {"webhooks"}).emplace_array().push_back(std::move(hook));
  member().create(configuration_);

  // The server takes a moment to follow. A dry run of a kind that no test uses shows when it has.
  const kube::Request probe{.method = "POST",
                            .path = kube::api_path("v1", "podtemplates", ns) + "?dryRun=All",
                            .body = R"({"metadata": {"name": "probe"}})"};
  eventually("the member calls the webhook", [&] {
    base::run(member().client().send(probe));
    return listener_->called.load();
  });
}

AdmissionWebhook::~AdmissionWebhook() { EXPECT_NO_THROW(member().remove(configuration_)); }

bool is_creation(const Json& request) { return base::text(request, {"operation"}) == "CREATE"; }

Json allow(const Json& operations) {
  base::Object response{{"allowed", true}};
  if (base::items(operations).empty()) return response;
  response["patchType"] = "JSONPatch";
  response["patch"] = base::to_base64(base::to_json(operations));
  return response;
}

Json deny(int code, std::string_view message) {
  return base::Object{{"allowed", false}, {"status", base::Object{{"code", code}, {"message", message}}}};
}

}  // namespace e2e
