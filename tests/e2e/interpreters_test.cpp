#include <httplib.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

constexpr std::string_view kRulesApi = "config.karmada.io/v1alpha1";
constexpr std::string_view kKeepLocal = "function Retain(d, o) d.data.site = o.data.site return d end";

// Retains `data.site` of a ConfigMap. It does not answer about one whose name starts with "stuck".
class RetainWebhook {
 public:
  RetainWebhook(const std::filesystem::path& certificate, const std::filesystem::path& key)
      : server_(certificate.c_str(), key.c_str()) {
    server_.set_keep_alive_timeout(1);
    server_.Post("/retain", [this](const httplib::Request& request, httplib::Response& response) {
      response.set_content(answer(base::at(base::parse_json(request.body), {"request"})), "application/json");
    });
    port_ = server_.bind_to_any_port("127.0.0.1");
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    eventually("the webhook listens", [&] { return server_.is_running(); });
  }
  ~RetainWebhook() {
    ending_ = true;
    server_.stop();
  }
  RetainWebhook(const RetainWebhook&) = delete;
  RetainWebhook& operator=(const RetainWebhook&) = delete;

  [[nodiscard]] int port() const { return port_; }

 private:
  std::string answer(const Json& request) {
    while (base::text(request, {"name"}).starts_with("stuck") && !ending_) std::this_thread::sleep_for(20ms);
    const auto patch = fmt::format(R"([{{"op":"add","path":"/data/site","value":"{}"}}])",
                                   base::text(request, {"observedObject", "data", "site"}));
    return fmt::format(R"({{"response":{{"uid":"{}","successful":true,"patchType":"JSONPatch","patch":"{}"}}}})",
                       base::text(request, {"uid"}), base::to_base64(patch));
  }

  httplib::SSLServer server_;
  int port_ = 0;
  std::atomic<bool> ending_ = false;
  std::jthread thread_;
};

class Interpreters : public Site {
 protected:
  void TearDown() override {
    for (const auto* kind : {"ResourceInterpreterCustomization", "ResourceInterpreterWebhookConfiguration"}) {
      for (const Json& each : hub().list(kRulesApi, kind)) hub().remove(each);
    }
    Site::TearDown();
  }

  static Json customization(std::string_view operation, std::string_view script) {
    Json object = kube::new_object(kRulesApi, "ResourceInterpreterCustomization", "", "config-maps");
    base::ensure(object, {"spec", "target"}) = {{"apiVersion", "v1"}, {"kind", "ConfigMap"}};
    base::ensure(object, {"spec", "customizations", operation, "luaScript"}) = script;
    return object;
  }

  static Json reporting(std::string_view author) {
    return customization("statusReflection", fmt::format("function ReflectStatus() return {{by = '{}'}} end", author));
  }

  static void await_author(const Json& work, std::string_view author) {
    eventually(author, [&] { return base::text(manifest_status(hub().get(work)), {"status", "by"}) == author; });
  }

  static void add_webhook(Json client_config) {
    base::ensure(client_config, {"caBundle"}) = base::to_base64(base::read_file(servers_folder() / "ca.crt"));
    Json hook = base::parse_json(R"({"name":"retain.example.com","interpreterContextVersions":["v1alpha1"],
        "rules":[{"operations":["Retain"],"apiGroups":[""],"apiVersions":["v1"],"kinds":["ConfigMap"]}]})");
    base::ensure(hook, {"clientConfig"}) = std::move(client_config);
    Json object = kube::new_object(kRulesApi, "ResourceInterpreterWebhookConfiguration", "", "config-maps");
    base::ensure(object, {"webhooks"}).emplace_array().push_back(std::move(hook));
    hub().create(object);
  }

  void expect_repair_to_keep_the_site(std::string_view name, std::string_view site) {
    member().patch(config_map(name), {{"data", {{"value", "edited"}, {"site", site}}}});
    eventually("the edit is undone", [&] { return live_value(name) == "wanted"; }, 10s);
    EXPECT_EQ(base::text(member().get(config_map(name)), {"data", "site"}), site);
  }
};

TEST_F(Interpreters, AScriptFromTheHubStillRetainsAfterARestartWithoutTheHub) {
  hub().create(customization("retention", kKeepLocal));
  Agent& agent = start_agent();
  deliver("settings", {config_map("settings")});
  expect_repair_to_keep_the_site("settings", "north");
  EXPECT_GE(agent.metric(R"(pool_get_operation_total{from="new",name="luavm"})"), 1);

  agent.stop();
  hub_link.cut();
  start_agent();
  expect_repair_to_keep_the_site("settings", "south");
}

TEST_F(Interpreters, TheLocalFolderBeatsTheHubAndABrokenOneKeepsItsLastGoodRules) {
  hub().create(reporting("hub"));
  const auto file = scratch.write("rules/a.yaml", base::to_json(reporting("local")));
  base::ensure(settings, {"customizations"}) = "rules";
  Agent& agent = start_agent();
  const Json work = deliver("first", {config_map("first")});
  await_author(work, "local");

  base::write_private_file(file, base::to_json(customization("statusReflection", "function (")));
  eventually("the mistake is named", [&] { return agent.logged("a.yaml:1: in the statusReflection script"); });
  agent.stop();
  start_agent();
  await_author(deliver("second", {config_map("second")}), "local");

  base::write_private_file(file, "{kind: List, items: []}");
  await_author(work, "hub");
  hub().remove(reporting("hub"));
  await_author(work, "");
}

TEST_F(Interpreters, AWebhookThatHangsForManyObjectsHoldsUpNoOther) {
  const RetainWebhook webhook(servers_folder() / "server.crt", servers_folder() / "server.key");
  add_webhook({{"url", fmt::format("https://127.0.0.1:{}/retain", webhook.port())}});
  start_agent();
  deliver("good", {config_map("good")});
  expect_repair_to_keep_the_site("good", "north");

  std::vector<Json> stuck;
  for (int i = 0; i < 40; ++i) {
    const auto name = fmt::format("stuck-{}", i);
    stuck.push_back(deliver(name, {config_map(name)}));
  }
  for (const Json& work : stuck) revise(work, {config_map(kube::name_of(work), "new")});
  EXPECT_THAT(await_refusal(stuck.back()), testing::HasSubstr("slow or hanging"));
  expect_repair_to_keep_the_site("good", "south");
  EXPECT_EQ(live_value("stuck-0"), "wanted");
}

TEST_F(Interpreters, AWebhookIsReachedThroughItsServiceOnTheHub) {
  const auto certificate = scratch.path() / "hook.crt";
  const auto key = scratch.path() / "hook.key";
  output_of({"openssl",  "req",
             "-x509",    "-noenc",
             "-newkey",  "ec",
             "-pkeyopt", "ec_paramgen_curve:P-256",
             "-subj",    "/CN=hook",
             "-CA",      servers_folder() / "ca.crt",
             "-CAkey",   servers_folder() / "ca.key",
             "-keyout",  key,
             "-out",     certificate,
             "-addext",  fmt::format("subjectAltName=DNS:hook.{}.svc", work_namespace)});
  const RetainWebhook webhook(certificate, key);
  hub().create(merged(kube::new_object("v1", "Service", work_namespace, "hook"),
                      {{"spec", {{"type", "ExternalName"}, {"externalName", "localhost"}}}}));
  add_webhook(
      {{"service", {{"namespace", work_namespace}, {"name", "hook"}, {"path", "/retain"}, {"port", webhook.port()}}}});
  start_agent();
  deliver("settings", {config_map("settings")});
  expect_repair_to_keep_the_site("settings", "north");
}

}  // namespace
}  // namespace e2e
