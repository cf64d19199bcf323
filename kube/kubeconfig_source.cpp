#include "kube/kubeconfig_source.hpp"

#include <sys/stat.h>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "kube/certificate.hpp"
#include "kube/exec_credentials.hpp"
#include "net/proxy.hpp"
#include "net/route.hpp"

namespace kube {
namespace {

Access access_of_pod(const std::filesystem::path& account) {
  const std::string host = base::environment("KUBERNETES_SERVICE_HOST");
  const bool needs_brackets = host.find(':') != std::string::npos && !host.starts_with('[');
  Access access;
  access.cluster.server = fmt::format("https://{}:{}", needs_brackets ? "[" + host + "]" : host,
                                      base::environment("KUBERNETES_SERVICE_PORT"));
  access.cluster.authority.file = account / "ca.crt";
  access.user.token.file = account / "token";
  access.user.file = account;
  access.cluster.place = account;
  return access;
}

Identity read_identity(const Access::User& user) {
  Identity identity{.certificate_pem = read_material(user.certificate), .key_pem = read_material(user.key)};
  try {
    if (!user.certificate.empty() || !user.key.empty()) require_pair(identity.certificate_pem, identity.key_pem);
    if (!user.token.empty()) {
      identity.authorization = bearer(base::trimmed(read_material(user.token)));
    } else if (!user.username.empty()) {
      identity.authorization = "Basic " + base::to_base64(user.username + ":" + user.password);
    }
  } catch (const base::Error& error) {
    base::fail("{}: user \"{}\": {}", user.file.string(), user.name, error.what());
  }
  return identity;
}

// Differs once any of the files has been written or replaced.
std::string stamp_of(const KubeconfigSource& source, const Access::User& user) {
  auto files = source.files;
  files.insert(files.end(), {user.token.file, user.certificate.file, user.key.file});
  std::string stamp;
  for (const auto& file : files) {
    struct stat about{};
    if (file.empty() || stat(file.c_str(), &about) != 0) continue;
    stamp += fmt::format("{} {} {}.{};", about.st_ino, about.st_size, about.st_ctim.tv_sec, about.st_ctim.tv_nsec);
  }
  return stamp;
}

// Follows a kubeconfig and the files that it names. While they are broken or half replaced, the last good ones hold.
// The same goes while their file system hangs.
class FileCredentials final : public Credentials, public std::enable_shared_from_this<FileCredentials> {
 public:
  FileCredentials(KubeconfigSource source, Access access) : source_(std::move(source)) {
    // `kubectl config use-context` must not move a running agent.
    source_.context = access.context;
    Identity identity = read_identity(access.user);
    adopt(std::move(access), std::move(identity));
  }

  base::Task<std::shared_ptr<const Identity>> current() override {
    if (base::Clock::now() >= next_look_ && !std::exchange(looking_, true)) {
      next_look_ = look_overdue_ = base::Clock::now() + std::chrono::seconds(1);
      base::spawn(look(shared_from_this()));
    }
    if (looking_ && base::Clock::now() < look_overdue_) co_await looked_.wait_until(look_overdue_);
    if (!plugin_) co_return identity_;
    const auto plugin = plugin_;
    co_return co_await plugin->current();
  }

  void refused(const Identity& identity) override {
    next_look_ = {};
    if (plugin_) plugin_->refused(identity);
  }

 private:
  base::Task<> look([[maybe_unused]] std::shared_ptr<FileCredentials> self) {
    std::string stamp;
    std::optional<Access> fresh;
    Identity identity;
    const std::function<void()> read_files = [&] {
      stamp = stamp_of(source_, access_.user);
      if (stamp == stamp_ && outages_.failures() == 0) return;
      fresh = read_access(source_);
      if (fresh->cluster.server != access_.cluster.server) {
        base::fail("the kubeconfig now names another server, {}: restart to use it", fresh->cluster.server);
      }
      identity = read_identity(fresh->user);
    };
    try {
      co_await base::off_loop(read_files);
      if (fresh) adopt(std::move(*fresh), std::move(identity));
      stamp_ = std::move(stamp);
      outages_.cleared();
    } catch (const std::exception& error) {
      outages_.failed(error.what());
    }
    looking_ = false;
    looked_.notify_all();
  }

  void adopt(Access access, Identity identity) {
    // As in kubectl, a credential that is written down wins over the plugin.
    if (access.user.plugin.command.empty() || identity != Identity{}) {
      plugin_.reset();
    } else if (!plugin_ || access.user.plugin != access_.user.plugin) {
      plugin_ = exec_credentials(access.user.plugin, access.cluster);
    }
    if (!identity_ || *identity_ != identity) identity_ = std::make_shared<const Identity>(std::move(identity));
    access_ = std::move(access);
  }

  KubeconfigSource source_;
  Access access_;
  std::shared_ptr<const Identity> identity_;
  std::shared_ptr<Credentials> plugin_;
  std::string stamp_;
  base::Clock::time_point next_look_;
  base::Clock::time_point look_overdue_;
  bool looking_ = false;
  base::Signal looked_;
  base::log::OutageLog outages_{"re-reading credentials"};
};

std::string usable_proxy(const Access::Cluster& cluster) {
  const bool given = !cluster.proxy_url.empty();
  std::string proxy = given ? cluster.proxy_url : net::proxy_from_environment(cluster.server);
  if (!proxy.empty()) net::Route::Proxy::of(proxy, given ? "proxy-url" : "the proxy in the environment");
  return proxy;
}

}  // namespace

bool runs_in_pod() {
  return !base::environment("KUBERNETES_SERVICE_HOST").empty() && !base::environment("KUBERNETES_SERVICE_PORT").empty();
}

std::string read_material(const Material& material) {
  return material.file.empty() ? material.data : base::read_file(material.file);
}

Access read_access(const KubeconfigSource& source) {
  if (source.files.empty()) return access_of_pod(source.service_account);
  Kubeconfig merged;
  for (const auto& file : source.files) merged.add(base::read_file(file), file);
  return merged.select(source.context);
}

Endpoint open_endpoint(KubeconfigSource source) {
  Access access = read_access(source);
  Endpoint endpoint{.url = access.cluster.server,
                    .skip_verification = access.cluster.skip_verification,
                    .tls_server_name = access.cluster.tls_server_name,
                    .headers = access.user.impersonation_headers};
  try {
    endpoint.proxy_url = usable_proxy(access.cluster);
    endpoint.authority_pem = read_material(access.cluster.authority);
    if (!access.cluster.authority.empty()) read_certificates(endpoint.authority_pem);
  } catch (const base::Error& error) {
    base::fail("{}: {}", access.cluster.place, error.what());
  }
  // As in kubectl, no credential travels in the clear.
  if (endpoint.url.starts_with("https://")) {
    endpoint.credentials = std::make_shared<FileCredentials>(std::move(source), std::move(access));
  }
  return endpoint;
}

}  // namespace kube
