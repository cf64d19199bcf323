#pragma once

#include "agent/interpreters.hpp"
#include "agent/leadership.hpp"
#include "agent/probes.hpp"
#include "agent/sources.hpp"
#include "cluster/credential_renewal.hpp"
#include "cluster/registration_guard.hpp"
#include "cluster/secret_reporter.hpp"
#include "controller/controller.hpp"
#include "status/cluster_lease.hpp"
#include "status/slice_reporter.hpp"

namespace agent {

// The running agent: it makes the parts and connects them. Its tasks never end, so it must last as long as the process.
class Agent {
 public:
  // `hub` is null when a folder is the source.
  Agent(const config::Settings& settings, std::string identity, kube::Client& member, kube::Client* hub, Probes& probes,
        std::string_view version);

  void start();
  // Finishes the writes in hand, saves the store and gives up the lead.
  base::Task<> stop();

 private:
  // At the start of each term, before anything else is asked of the hub, and whenever the registration is lost.
  base::Task<> join_hub(unsigned term);
  void start_hub_tasks(const cluster::Registered& registered);
  void report_cluster(const cluster::Registered& registered);
  void see_cluster(const base::Json& cluster);
  [[nodiscard]] bool may_report() const { return leadership_.may_write_hub() && !registration_->is_lost(); }
  void report_slices();
  void follow_source();
  void review_rules();
  base::Task<> keep_member_checked();
  base::Task<> keep_store();
  void show_state();

  const config::Settings& settings_;
  const std::string version_;
  Probes& probes_;
  kube::Client& member_;
  kube::Client* hub_;
  cluster::Membership membership_;
  store::Store store_;
  kube::Discovery discovery_;
  interpret::Interpreter interpreter_;
  InterpreterFeed interpreters_;
  apply::Member target_;
  source::LocalOverrides overrides_;
  std::unique_ptr<source::Source> source_;
  std::optional<status::EventSink> events_;
  controller::Controller controller_;
  Leadership leadership_;

  unsigned joined_term_ = 0;
  bool works_current_ = false;
  // The end of a list whose Works are still being fetched.
  std::optional<base::Clock::time_point> slices_await_;
  const std::shared_ptr<std::function<void()>> history_doubted_ =
      std::make_shared<std::function<void()>>([this] { controller_.doubt_history(); });
  bool overrides_judged_ = false;
  bool store_lost_ = false;
  base::Event store_trouble_;
  base::Event member_lost_;
  std::optional<cluster::RegistrationGuard> registration_;
  std::optional<cluster::CredentialRenewal> renewal_;
  // Only while the Cluster's status is not reported, which has a watch of its own.
  std::optional<kube::Watch> cluster_watch_;
  std::optional<base::Object> cluster_labels_;
  std::optional<status::ClusterLease> lease_;
  std::optional<status::SliceReporter> slices_;
  std::optional<cluster::SecretReporter> secrets_;
};

}  // namespace agent
