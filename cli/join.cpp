#include <unistd.h>

#include <cstring>

#include <boost/algorithm/string/replace.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cluster/joining.hpp"
#include "cluster/registration.hpp"
#include "config/config_error.hpp"
#include "config/endpoints.hpp"
#include "config/load.hpp"
#include "config/revise.hpp"
#include "config/values.hpp"
#include "net/proxy.hpp"
#include "net/route.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kJoinedKubeconfig = "hub.kubeconfig";

template <class Parse>
auto parsed_option(std::string_view option, const std::string& text, Parse parse) {
  return config::or_reject(fmt::format("--{}: ", option), [&] { return parse(text); });
}

// `karmadactl token create --print-register-command` prints "karmadactl register HUB ...", which may be pasted whole.
std::string hub_url_in(const std::vector<std::string>& words) {
  if (words.size() > 1 && words[words.size() - 2] != "register") config::reject("join takes one hub, as HOST:PORT");
  const auto url = kube::server_url(words.back());
  if (!url || !url->starts_with("https://")) {
    config::reject("\"{}\" is not a hub's address, such as hub.example.com:32443", words.back());
  }
  return *url;
}

cluster::HubDiscovery discovery_in(const Arguments& arguments) {
  const bool timed = arguments.has("discovery-timeout");
  const auto patience =
      parsed_option("discovery-timeout", timed ? arguments.value("discovery-timeout") : "5m", config::parse_duration);
  if (patience.count() <= 0) config::reject("--discovery-timeout must be more than 0s");
  cluster::HubDiscovery discovery{
      .url = hub_url_in(arguments.positionals),
      .token = parsed_option("token", arguments.value("token"), cluster::BootstrapToken::parse),
      .patience = patience,
      .signature_patience = timed ? patience : std::chrono::seconds(15)};
  for (const std::string& list : arguments.values("discovery-token-ca-cert-hash")) {
    for (const std::string& hash : base::split(list, ',')) {
      discovery.hashes.push_back(parsed_option("discovery-token-ca-cert-hash", hash, cluster::parse_key_hash));
    }
  }
  if (discovery.hashes.empty() && !arguments.has("discovery-token-unsafe-skip-ca-verification")) {
    config::reject("--discovery-token-ca-cert-hash is required: without it, anyone with the token can pose as the hub");
  }
  return discovery;
}

// The settings that joining decides, as the agent's flags.
config::Flags flags_to_write(const Arguments& arguments) {
  config::Flags flags{{"karmada-kubeconfig", {std::string(kJoinedKubeconfig)}}, {"karmada-context", {""}}};
  for (const char* name : {"cluster-name", "cluster-namespace", "cluster-provider", "cluster-region", "cluster-zones",
                           "cluster-api-endpoint", "proxy-server-address", "report-secrets"}) {
    if (arguments.has(name)) flags[name] = arguments.values(name);
  }
  if (!arguments.value("kubeconfig").empty()) flags["kubeconfig"] = {fs::absolute(arguments.value("kubeconfig"))};
  if (arguments.has("context")) flags["cluster-context"] = arguments.values("context");
  if (arguments.has("enable-cert-rotation")) flags["controllers"] = {"*,certRotation"};
  return flags;
}

// As `karmadactl register` reports it, unless the hub could never use it.
std::string reachable_endpoint(const config::Settings& settings) {
  if (settings.cluster.kubeconfig.empty()) return {};
  const kube::Endpoint member = config::member_endpoint(settings);
  const std::string host = net::Route::of(member).server.host;
  return host == "localhost" || host == "::1" || host.starts_with("127.") ? "" : member.url;
}

config::Revision revised_file(const std::string& old_text, const fs::path& file, config::Flags flags) {
  config::Revision revision = config::revise(old_text, file, flags);
  const std::string endpoint = reachable_endpoint(revision.settings);
  if (endpoint.empty() || !revision.settings.cluster.api_endpoint.empty()) return revision;
  flags["cluster-api-endpoint"] = {endpoint};
  return config::revise(old_text, file, flags);
}

// Before the hub is touched, so that no certificate is obtained only to be lost.
void require_writable(const fs::path& file) {
  fs::path folder = file.parent_path();
  while (!fs::exists(folder)) folder = folder.parent_path();
  if (!fs::is_directory(folder) || fs::is_directory(file)) config::reject("{} cannot be a file", file.string());
  if (access(folder.c_str(), W_OK | X_OK) != 0) {
    base::fail("cannot write in {}: {}. Run as root, or give --config", folder.string(), std::strerror(errno));
  }
}

std::string member_id(const config::Settings& settings) {
  if (settings.cluster.kubeconfig.empty()) return {};
  kube::Client member(config::member_endpoint(settings), {.name = "member"});
  return base::run(cluster::cluster_id(member));
}

void write_keeping_old(const fs::path& file, const std::string& text) {
  fs::create_directories(file.parent_path());
  if (fs::exists(file)) {
    fs::path kept = file.string() + ".old";
    for (int number = 2; fs::exists(kept); ++number) kept = fmt::format("{}.old{}", file.string(), number);
    base::write_private_file(kept, base::read_file(file));
    fmt::print("Kept the old {} as {}\n", base::printable(file.filename().string()), base::printable(kept.string()));
  }
  base::write_private_file(fs::weakly_canonical(file), text);
  fmt::print("Wrote {}\n", base::printable(file.string()));
}

void print_next_steps(const config::Settings& settings, const std::string& hub_url) {
  const std::string member = settings.cluster.kubeconfig;
  if (member.empty()) fmt::print("Set cluster.kubeconfig in that file to the member's kubeconfig.\n");
  if (!net::proxy_from_environment(hub_url).empty()) {
    fmt::print("The hub was reached through HTTPS_PROXY: give the service that too, or set proxy-url in {}.\n",
               kJoinedKubeconfig);
  }
  if (settings.file == config::kUsualFile) {
    fmt::print(
        "See that the service can read its files: worksync check\n"
        "Start the agent: systemctl enable worksync && systemctl restart worksync\n");
  } else {
    fmt::print("Start the agent: worksync --config {}\n", base::printable(settings.file.string()));
  }
}

int join(const Arguments& arguments) {
  cluster::JoinOrder order{.discovery = discovery_in(arguments)};
  order.certificate_lifetime = std::chrono::seconds(
      parsed_option("cert-expiration-seconds", arguments.value("cert-expiration-seconds"), config::parse_integer));
  if (order.certificate_lifetime.count() < 600) config::reject("--cert-expiration-seconds must be at least 600");
  if (arguments.value("config").empty()) config::reject("--config needs a file's name");
  const fs::path file = fs::absolute(arguments.value("config"));
  const fs::path kubeconfig_file = file.parent_path() / kJoinedKubeconfig;
  require_writable(file);
  require_writable(kubeconfig_file);

  const std::string old_text = fs::exists(file) ? base::read_file(file) : "";
  const std::string old_name = config::parse_file(old_text, file).cluster.name;
  const config::Revision revision = revised_file(old_text, file, flags_to_write(arguments));
  if (!arguments.has("force")) {
    const std::string_view remedy = "Give --force to replace it; a copy is kept";
    if (fs::exists(kubeconfig_file)) base::fail("{} is already there. {}", kubeconfig_file.string(), remedy);
    if (!old_name.empty() && old_name != revision.settings.cluster.name) {
      base::fail("{} is for the cluster {}. {}", file.string(), old_name, remedy);
    }
  }
  order.name = revision.settings.cluster.name;
  order.ns = revision.settings.cluster.ns;
  order.cluster_id = member_id(revision.settings);

  if (arguments.has("dry-run")) {
    base::run(cluster::discover_hub(order.discovery));
    std::string shown = revision.text;
    for (const std::string& url : {revision.settings.cluster.proxy_url, revision.settings.cluster.api_endpoint})
      boost::replace_all(shown, url, net::without_credentials(url));
    fmt::print("# The hub is verified. Joining would write {} and, beside it, this:\n{}",
               base::printable(kubeconfig_file.string()), shown);
    return 0;
  }
  const std::string kubeconfig = base::run(cluster::join_hub(order));
  fmt::print("{} may now join {}\n", order.name, order.discovery.url);
  write_keeping_old(kubeconfig_file, kubeconfig);
  if (revision.text != old_text) write_keeping_old(file, revision.text);
  print_next_steps(revision.settings, order.discovery.url);
  return 0;
}

}  // namespace

Command join_command() {
  return {
      .name = "join",
      .summary = "Obtain this host's certificate and rights from a hub, and write its configuration.",
      .examples = {"sudo worksync join hub.example.com:32443 --token abcdef.0123456789abcdef \\\n"
                   "    --discovery-token-ca-cert-hash sha256:... --cluster-name shop-17 \\\n"
                   "    --kubeconfig /etc/rancher/k3s/k3s.yaml --enable-cert-rotation"},
      .options =
          {{.name = "token", .placeholder = "TOKEN", .help = "From karmadactl token create.", .required = true},
           {"discovery-token-ca-cert-hash", "sha256:HEX", "Of the hub's authority. May be repeated."},
           {"discovery-token-unsafe-skip-ca-verification", "", "Do without a hash, and trust whoever has the token."},
           {"discovery-timeout", "TIME", "How long to wait for the hub, and for each approval. Default: 5m."},
           {.name = "cluster-name", .placeholder = "NAME", .help = "This cluster's name on the hub.", .required = true},
           {"kubeconfig", "FILE", "The member's kubeconfig, for the agent to use."},
           {"context", "NAME", "Its context, if not the current one."},
           {"cluster-namespace", "NAME", "Where reported credentials are kept. Default: karmada-cluster."},
           {"cluster-provider", "TEXT", "Reported in the Cluster's spec."},
           {"cluster-region", "TEXT", "Reported in the Cluster's spec."},
           {"cluster-zones", "A,B", "Reported in the Cluster's spec."},
           {"cluster-api-endpoint", "URL",
            "Where the hub can reach the member. Default: its server, unless that is loopback."},
           {"proxy-server-address", "URL", "Reported in the Cluster's spec."},
           {"report-secrets", "A,B", "Which credentials for the member the hub is given. Default: None."},
           {"enable-cert-rotation", "", "Have the agent renew its certificate."},
           {.name = "cert-expiration-seconds",
            .placeholder = "N",
            .help = "The certificate's lifetime.",
            .default_value = "31536000"},
           {.name = "config",
            .placeholder = "FILE",
            .help = "The file to write; hub.kubeconfig goes beside it.",
            .default_value = std::string(config::kUsualFile)},
           {"force", "", "Replace an earlier join's files, keeping copies."},
           {"dry-run", "", "Verify the hub and print the configuration, but change nothing."}},
      .positionals = {.placeholder = "HUB", .help = "The hub's HOST:PORT.", .required = true, .many = true},
      .run = join};
}

}  // namespace cli
