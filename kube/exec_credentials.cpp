#include "kube/exec_credentials.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/subprocess.hpp"
#include "base/text.hpp"
#include "kube/certificate.hpp"
#include "kube/kubeconfig_source.hpp"

namespace kube {
namespace {

using base::Json;

std::string plugin_question(const ExecPlugin& plugin, const Access::Cluster& cluster) {
  Json spec = base::Object{{"interactive", false}};
  if (plugin.wants_cluster) {
    base::ensure(spec, {"cluster"}) =
        base::Object{{"server", cluster.server},
                     {"tls-server-name", cluster.tls_server_name},
                     {"insecure-skip-tls-verify", cluster.skip_verification},
                     {"certificate-authority-data", base::to_base64(read_material(cluster.authority))},
                     {"proxy-url", cluster.proxy_url},
                     {"config", cluster.exec_extension}};
  }
  return base::to_json(base::Object{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
}

Identity identity_in_answer(const Json& answer, std::string_view api_version) {
  if (base::text(answer, {"kind"}) != "ExecCredential" || base::text(answer, {"apiVersion"}) != api_version) {
    base::fail("it did not print an ExecCredential of {}", api_version);
  }
  const Json& status = base::at(answer, {"status"});
  Identity identity{.certificate_pem = std::string(base::text(status, {"clientCertificateData"})),
                    .key_pem = std::string(base::text(status, {"clientKeyData"}))};
  if (identity != Identity{}) require_pair(identity.certificate_pem, identity.key_pem);
  if (const auto token = base::text(status, {"token"}); !token.empty()) identity.authorization = bearer(token);
  if (identity == Identity{}) base::fail("it gave neither a token nor a certificate");
  return identity;
}

class PluginCredentials final : public Credentials {
 public:
  PluginCredentials(ExecPlugin plugin, base::Duration time_limit)
      : plugin_(std::move(plugin)), time_limit_(time_limit) {}

  base::Task<std::shared_ptr<const Identity>> current() override {
    while (running_) co_await finished_.wait();
    const bool stale = !identity_ || refused_ || (expiry_ && base::wall_now() + kEarly >= *expiry_);
    if (stale && base::Clock::now() >= next_run_) co_await run_plugin();
    const bool usable = identity_ && !refused_ && (!expiry_ || base::wall_now() < *expiry_);
    if (!usable && !failure_.empty()) base::fail("{}", failure_);
    co_return identity_;
  }

  void refused(const Identity& identity) override {
    if (identity_ && *identity_ == identity) refused_ = true;
  }

 private:
  // So that a token does not run out on its way to the server.
  static constexpr auto kEarly = std::chrono::seconds(10);

  base::Task<> run_plugin() {
    running_ = true;
    // A plugin that fails, or whose answers are of no use, must not be started for every request.
    hasty_runs_ = base::Clock::now() < next_run_ + std::chrono::minutes(1) ? hasty_runs_ + 1 : 0;
    try {
      std::string output;
      const std::function<void()> job = [&] {
        output = base::output_of(plugin_.command, plugin_.arguments, plugin_.variables, time_limit_);
      };
      co_await base::off_loop(job);
      const Json answer = base::parse_json(output);
      identity_ = std::make_shared<const Identity>(identity_in_answer(answer, plugin_.api_version));
      expiry_ = base::parse_timestamp(base::text(answer, {"status", "expirationTimestamp"}));
      refused_ = false;
      failure_.clear();
    } catch (const std::exception& error) {
      const bool hint = !identity_ && !plugin_.install_hint.empty();
      failure_ = fmt::format("the credential plugin {} failed: {}{}", plugin_.command, error.what(),
                             hint ? ". " + plugin_.install_hint : "");
    }
    next_run_ = base::Clock::now();
    if (hasty_runs_ > 0 || !failure_.empty()) next_run_ += base::Backoff{.longest = kEarly}.delay(hasty_runs_ + 1);
    running_ = false;
    finished_.notify_all();
  }

  ExecPlugin plugin_;
  base::Duration time_limit_;
  std::shared_ptr<const Identity> identity_;
  std::optional<base::WallTime> expiry_;
  bool refused_ = false;
  std::string failure_;
  bool running_ = false;
  base::Signal finished_;
  unsigned hasty_runs_ = 0;
  base::Clock::time_point next_run_ = base::Clock::time_point::min();
};

}  // namespace

std::string bearer(std::string_view token) {
  if (token.empty()) base::fail("the token is empty");
  if (std::ranges::any_of(token, [](unsigned char each) { return each < ' ' || each > '~'; })) {
    base::fail("the token holds a line break or another character that a header cannot carry");
  }
  return "Bearer " + std::string(token);
}

std::shared_ptr<Credentials> exec_credentials(ExecPlugin plugin, const Access::Cluster& cluster,
                                              base::Duration time_limit) {
  plugin.variables["KUBERNETES_EXEC_INFO"] = plugin_question(plugin, cluster);
  return std::make_shared<PluginCredentials>(std::move(plugin), time_limit);
}

}  // namespace kube
