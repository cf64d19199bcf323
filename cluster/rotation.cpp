#include "cluster/rotation.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <absl/strings/str_replace.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cluster/signing.hpp"
#include "cluster/system_objects.hpp"
#include "kube/object.hpp"
#include "kube/renewable_credentials.hpp"
#include "kube/retry.hpp"
#include "work/names.hpp"

namespace cluster {
namespace {

kube::Identity inline_identity(const kube::Access::User& user) {
  return {.certificate_pem = user.certificate.data, .key_pem = user.key.data};
}

// Empty unless the text is a kubeconfig whose user has an inline certificate with this subject.
std::optional<kube::Identity> identity_in(const std::string& text, const std::string& context,
                                          std::string_view subject) {
  try {
    kube::Kubeconfig kubeconfig;
    kubeconfig.add(text, "");
    kube::Identity identity = inline_identity(kubeconfig.select(context).user);
    if (kube::read_chain(identity.certificate_pem).subject != subject) return std::nullopt;
    return identity;
  } catch (const base::Error&) {
    return std::nullopt;
  }
}

// A certificate and a key in files of their own are never rewritten: a crash between the two would lock the agent out.
void rewrite_kubeconfig(const kube::KubeconfigSource& source, const kube::Identity& renewed) {
  const kube::Access::User user = kube::read_access(source).user;
  const auto file = std::filesystem::canonical(user.file);
  struct stat about{};
  if (stat(file.c_str(), &about) != 0 || about.st_uid != geteuid() || (about.st_mode & S_IWUSR) == 0) {
    base::fail("{} is not the agent's to write", file.string());
  }
  if (!kube::supersedes(renewed.certificate_pem, user.certificate.data)) {
    base::fail("{} does not hold the certificate that was renewed", file.string());
  }
  base::write_private_file(file, with_certificate(base::read_file(file), inline_identity(user), renewed));
}

class CertificateRotation {
 public:
  CertificateRotation(kube::Client& hub, kube::Client& member, RotationOptions options)
      : hub_(hub),
        member_(member),
        options_(std::move(options)),
        credentials_(std::dynamic_pointer_cast<kube::RenewableCredentials>(hub.endpoint().credentials)) {}

  base::Task<> run() {
    kube::Retry retry("renewing the hub certificate", {}, hub_, &member_);
    for (;;) {
      const bool led = options_.leads();
      try {
        co_await look();
        retry.succeeded();
      } catch (const std::exception& error) {
        retry.failed(error);
      }
      if (led) co_await retry.pause(options_.interval);
      // Every agent starts as a standby, and the certificate may be about to end when it gains the lead.
      for (const auto next = base::Clock::now() + options_.interval;
           !led && !options_.leads() && base::Clock::now() < next;) {
        co_await base::sleep(std::chrono::seconds(1));
      }
    }
  }

 private:
  // A kubeconfig in the member's Secret with a certificate for our user.
  struct SecretCopy {
    base::Json secret;
    std::string key;
    std::string text;
    kube::Identity identity;
  };

  base::Task<> look() {
    if (unsaved_) {
      try {
        co_await save(*unsaved_);
      } catch (const base::Error&) {
        // Being unable to save one certificate is no reason to go without the next.
        if (!is_due(kube::read_chain(unsaved_->certificate_pem), base::wall_now(), options_.remaining_fraction)) throw;
      }
    }
    kube::Identity used;
    if (credentials_) used = *co_await credentials_->current();
    if (used.certificate_pem.empty())
      base::fail("certRotation is on, but the hub's kubeconfig has no client certificate");
    const kube::Certificate certificate = kube::read_chain(used.certificate_pem);
    if (!is_due(certificate, base::wall_now(), options_.remaining_fraction)) co_return;

    // Another replica, or this one before a restart, may have renewed it while the kubelet has yet to refresh the
    // mount.
    const auto copy = co_await secret_copy(certificate.subject);
    if (copy && kube::read_chain(copy->identity.certificate_pem).not_after > certificate.not_after) {
      credentials_->renew(copy->identity.certificate_pem, copy->identity.key_pem);
      base::log::info("using the renewed hub certificate from the member's Secret");
    } else if (options_.leads() && base::Clock::now() >= next_request_) {
      co_await renew(used);
    }
  }

  base::Task<std::optional<SecretCopy>> secret_copy(std::string subject) {
    const kube::Reply reply =
        co_await member_.get(kube::api_path("v1", "secrets", options_.secret_space, options_.secret_name));
    // A host has the disk to save to, so nothing about the member may keep its certificate from being renewed.
    if (reply.not_found() || (!reply.ok() && !kube::runs_in_pod())) co_return std::nullopt;
    require(reply, "read the member's Secret " + options_.secret_name);
    const base::Json secret = reply.json();
    for (const auto& field : base::fields(secret, {"data"})) {
      const std::string text = base::from_base64(base::text(field.value())).value_or("");
      if (auto identity = identity_in(text, options_.kubeconfig.context, subject)) {
        co_return SecretCopy{.secret = secret, .key = field.key(), .text = text, .identity = std::move(*identity)};
      }
    }
    co_return std::nullopt;
  }

  base::Task<> renew(kube::Identity old) {
    const kube::Certificate certificate = kube::read_chain(old.certificate_pem);
    const kube::Reply cluster = co_await hub_.get(work::cluster_path(options_.cluster));
    if (cluster.code == 401 && certificate.not_after < base::wall_now()) {
      base::fail("the certificate expired at {} and cannot renew itself: join again",
                 base::timestamp(certificate.not_after));
    }
    if (cluster.ok() && kube::is_terminating(cluster.json())) co_return;

    const SigningOrder order{
        .name_prefix = options_.cluster + "-",
        .request = kube::request_like(old.certificate_pem),
        .lifetime = std::chrono::duration_cast<std::chrono::seconds>(certificate.not_after - certificate.not_before),
        .patience = std::chrono::hours(1)};
    const Issued issued = co_await obtain_certificate(hub_, order);
    if (!kube::supersedes(issued.identity.certificate_pem, old.certificate_pem)) {
      // A hub that signs for less time than the old certificate has left would do the same at every look.
      const kube::Certificate useless = kube::read_chain(issued.identity.certificate_pem);
      next_request_ = base::Clock::now() + std::min<std::chrono::microseconds>(
                                               (useless.not_after - useless.not_before) / 10, std::chrono::days(1));
      base::fail("the hub signed a certificate that has another subject, or ends sooner than the old one");
    }
    credentials_->renew(issued.identity.certificate_pem, issued.identity.key_pem);
    base::log::info("renewed the hub certificate",
                    {{"until", base::timestamp(kube::read_chain(issued.identity.certificate_pem).not_after)}});
    unsaved_ = issued.identity;
    co_await save(issued.identity);
  }

  base::Task<> save(kube::Identity renewed) {
    // A host never starts from the Secret, though one may be left from the days of a pod.
    std::string disk_failure = kube::runs_in_pod() ? "" : save_on_disk(renewed);
    auto copy = co_await secret_copy(kube::read_chain(renewed.certificate_pem).subject);
    if (!copy && kube::runs_in_pod()) disk_failure = save_on_disk(renewed);
    if (copy && copy->identity != renewed &&
        kube::supersedes(renewed.certificate_pem, copy->identity.certificate_pem)) {
      base::ensure(copy->secret, {"data", copy->key}) =
          base::to_base64(with_certificate(copy->text, copy->identity, renewed));
      const kube::Reply reply = co_await member_.put(
          kube::api_path("v1", "secrets", options_.secret_space, options_.secret_name), copy->secret);
      require(reply, "save the renewed certificate in the member's Secret " + options_.secret_name);
      base::log::info("saved the renewed certificate",
                      {{"secret", options_.secret_space + "/" + options_.secret_name}});
    }
    if (!disk_failure.empty())
      base::fail("the renewed certificate is in use, but a restart would lose it: {}", disk_failure);
    unsaved_.reset();
  }

  // Returns why it could not, or nothing.
  [[nodiscard]] std::string save_on_disk(const kube::Identity& renewed) const {
    std::string cause;
    try {
      rewrite_kubeconfig(options_.kubeconfig, renewed);
      base::log::info("saved the renewed certificate in the hub's kubeconfig");
      return {};
    } catch (const std::exception& error) {
      cause = error.what();
    }
    try {
      credentials_->save();
      base::log::info("saved the renewed certificate", {{"file", credentials_->file().string()}, {"because", cause}});
      return {};
    } catch (const base::Error& error) {
      return fmt::format("{}, and {}", cause, error.what());
    }
  }

  kube::Client& hub_;
  kube::Client& member_;
  RotationOptions options_;
  std::shared_ptr<kube::RenewableCredentials> credentials_;
  std::optional<kube::Identity> unsaved_;
  base::Clock::time_point next_request_;
};

}  // namespace

base::Task<> keep_certificate_renewed(kube::Client& hub, kube::Client& member, RotationOptions options) {
  CertificateRotation rotation(hub, member, std::move(options));
  co_await rotation.run();
}

bool is_due(const kube::Certificate& certificate, base::WallTime now, double remaining_fraction) {
  return certificate.not_after - now <= (certificate.not_after - certificate.not_before) * remaining_fraction;
}

std::string with_certificate(std::string kubeconfig, const kube::Identity& old, const kube::Identity& renewed) {
  const auto replace = [&](const std::string& before, const std::string& after) {
    return absl::StrReplaceAll({{base::to_base64(before), base::to_base64(after)}}, &kubeconfig);
  };
  const int certificates = replace(old.certificate_pem, renewed.certificate_pem);
  if (certificates == 0 || replace(old.key_pem, renewed.key_pem) != certificates) {
    base::fail(
        "the kubeconfig does not have client-certificate-data and a client-key-data of its own, each on one line");
  }
  return kubeconfig;
}

}  // namespace cluster
