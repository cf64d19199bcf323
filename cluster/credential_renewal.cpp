#include "cluster/credential_renewal.hpp"

#include "cluster/joining.hpp"
#include "cluster/system_objects.hpp"
#include "kube/object.hpp"
#include "kube/renewable_credentials.hpp"
#include "kube/retry.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace cluster {
namespace {

constexpr std::string_view kOfferSecret = "agent-credential";
// A hub that refuses every request must not cause as many to the member.
constexpr base::Duration kRestBetweenRenewals = std::chrono::seconds(2);

}  // namespace

CredentialRenewal::CredentialRenewal(kube::Client& hub, kube::Client& member, Options options)
    : hub_(hub), member_(member), options_(std::move(options)) {
  if (const auto outer = std::dynamic_pointer_cast<kube::RenewableCredentials>(hub.endpoint().credentials))
    credentials_ = std::dynamic_pointer_cast<kube::DeliveredCredentials>(outer->original());
}

void CredentialRenewal::see(const base::Json& cluster) {
  offered_ = kube::annotation(cluster, work::kCredentialOffered);
  if (offered_ != done_) news_.set();
}

base::Task<> CredentialRenewal::run() {
  if (!credentials_) co_return;
  credentials_->on_refused = [this] {
    was_refused_ = true;
    news_.set();
  };
  kube::Retry retry("renewing the hub credential", {.longest = std::chrono::minutes(5)}, hub_, &member_);
  for (bool is_done = true;;) {
    if (is_done) co_await news_.wait();
    if (!is_done) co_await news_.wait_for(retry.next_delay());
    try {
      if (std::exchange(was_refused_, false) && !options_.shared_in.empty()) co_await take_shared_copy();
      is_done = co_await take_offer();
      retry.succeeded();
    } catch (const std::exception& error) {
      retry.failed(error);
      is_done = offered_ == done_;
    }
    co_await base::sleep(kRestBetweenRenewals);
  }
}

base::Task<bool> CredentialRenewal::take_offer() {
  const std::string mark = offered_;
  if (mark.empty()) done_.clear();
  if (mark == done_) co_return true;
  if (!options_.may_take()) co_return false;
  const std::string path = kube::api_path("v1", "secrets", work::execution_space(options_.cluster), kOfferSecret);
  const kube::Reply found = co_await hub_.get(path);
  if (!found.not_found()) {
    require(found, "read the credential that the hub offers");
    const base::Json secret = found.json();
    const base::Json& data = base::at(secret, {"data"});
    kube::Client renewed = client_as(hub_.endpoint(), kube::identity_in_secret(data));
    co_await require_working(renewed);
    co_await credentials_->take(data);
    if (!options_.shared_in.empty()) co_await share(data);
    base::Json unchanged;
    base::ensure(unchanged, {"preconditions", "resourceVersion"}) = kube::version_of(secret);
    const kube::Reply removed = co_await renewed.remove(path, unchanged);
    if (!removed.not_found()) require(removed, "tell the hub that its credential is in use");
    base::log::info("took a renewed credential from the hub");
  }
  done_ = mark;
  co_return true;
}

base::Task<> CredentialRenewal::take_shared_copy() {
  const kube::Reply found = co_await member_.get(path_of(shared_copy()));
  if (found.not_found() || found.forbidden()) co_return;
  require(found, "read the member's copy of the hub credential");
  const base::Json data = base::at(found.json(), {"data"});
  kube::Client renewed = client_as(hub_.endpoint(), kube::identity_in_secret(data));
  co_await require_working(renewed);
  base::log::info("using the renewed hub credential from the member's Secret");
  co_await credentials_->take(data);
  hub_.wake();
}

base::Task<> CredentialRenewal::share(base::Json data) {
  base::Json secret = shared_copy();
  base::ensure(secret, {"data"}) = std::move(data);
  kube::Reply reply = co_await member_.put(path_of(secret), secret);
  if (reply.not_found()) reply = co_await member_.post(kube::api_path("v1", "secrets", options_.shared_in), secret);
  require(reply, "save the renewed credential in the member, for the other agents");
}

base::Task<> CredentialRenewal::require_working(kube::Client& client) {
  kube::Request request{.path = work::cluster_path(options_.cluster), .accept = kube::media::kMetadata};
  const kube::Reply reply = co_await client.send(std::move(request));
  if (!reply.not_found()) require(reply, "use the renewed credential");
}

base::Json CredentialRenewal::shared_copy() const {
  return kube::new_object("v1", "Secret", options_.shared_in, "worksync-hub-credential-" + options_.cluster);
}

}  // namespace cluster
