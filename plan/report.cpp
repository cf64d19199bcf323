#include "plan/report.hpp"

#include "base/duration.hpp"
#include "base/text.hpp"
#include "status/work_status.hpp"

namespace plan {
namespace {

using ReportState = release::Report::State;

constexpr std::size_t kLongestReportedCause = 4096;

std::pair<ReportState, std::string> state_of_set(const release::Decision& decision, const release::Outcome& outcome,
                                                 bool has_keys) {
  const auto& [in_force, next] = decision.state;
  const auto& [hold, why] = decision.permits.blocked_by;
  const auto* refused = std::get_if<release::Refused>(&next);
  const auto* rolled_back = std::get_if<release::RolledBack>(&in_force);
  if (refused != nullptr && !refused->why.empty())
    return {has_keys ? ReportState::untrusted : ReportState::failed, refused->why};
  if (rolled_back != nullptr && !std::holds_alternative<release::Held>(next) && hold != release::Hold::release)
    return {ReportState::rolled_back, rolled_back->cause};
  if (hold == release::Hold::release) return {ReportState::behind, why};
  if (std::holds_alternative<release::Held>(next)) return {ReportState::held, why};
  if (outcome.readiness == release::Outcome::Readiness::ready && std::holds_alternative<release::OnTrial>(in_force) &&
      why.empty()) {
    const auto soak = release::soak_of(release::target_of(in_force)->trial.value_or(base::Duration()));
    return {ReportState::progressing, "On trial: it must stay ready for " + base::format_duration(soak)};
  }
  const bool has_ended =
      std::holds_alternative<release::Settled>(in_force) || std::holds_alternative<release::Removing>(in_force);
  if (has_ended && outcome.readiness == release::Outcome::Readiness::ready) return {ReportState::ready, why};
  if (!why.empty() || outcome.suspended) return {ReportState::held, why.empty() ? outcome.cause : why};
  // While there is a way back, a failure is either about to pass or about to be a rollback.
  const bool may_go_back = decision.permits.recheck_in.has_value();
  const bool has_failed = outcome.readiness == release::Outcome::Readiness::failed && !may_go_back;
  return {has_failed ? ReportState::failed : ReportState::progressing, outcome.cause};
}

}  // namespace

release::Report report_on(const release::Decision& decision, const release::Facts& facts,
                          const release::Outcome& outcome, bool has_keys) {
  const release::ReleasePtr landed = release::landed_in(decision.state.in_force);
  const bool is_empty = facts.wanted && std::holds_alternative<release::Removing>(decision.state.in_force);
  const auto [state, cause] = state_of_set(decision, outcome, has_keys);
  return {
      .running = landed     ? landed->name
                 : is_empty ? facts.wanted->name
                            : "",
      .wanted = facts.wanted ? facts.wanted->name : "",
      .state = state,
      .cause = base::shortened(cause, kLongestReportedCause),
      .needs_new_list = state == ReportState::untrusted || decision.permits.blocked_by.by == release::Hold::outdated};
}

void write_report(base::Json& status, const release::Report& report, const release::Decision& decision,
                  std::string_view set, std::int64_t generation, std::string_view now) {
  using Readiness = status::Readiness::State;
  const auto put = [&](const status::Condition& condition) {
    status::put_work_condition(status, condition, generation, now);
  };
  const auto& [hold, why] = decision.permits.blocked_by;
  put(hold == release::Hold::none ? status::dispatching(false)
                                  : status::Condition{status::kDispatching, false, reason_of(hold), why});

  const auto& [in_force, next] = decision.state;
  const bool has_landed =
      std::holds_alternative<release::None>(next) && !std::holds_alternative<release::Rolling>(in_force);
  const bool has_failed = report.state >= ReportState::failed;
  if (report.state == ReportState::rolled_back) {
    put(status::rolled_back(report.cause, {}));
  } else if (has_landed) {
    put(status::applied(false));
  } else if (has_failed) {
    put({status::kApplied, false, report.state == ReportState::untrusted ? status::kUntrusted : "AppliedFailed",
         report.cause});
  } else if (base::integer(status::find_condition(status, status::kApplied), {"observedGeneration"}) == generation) {
    status::remove_condition(status, status::kApplied);
  }
  const Readiness readiness = report.state == ReportState::ready ? Readiness::ready
                              : has_failed                       ? Readiness::failed
                                                                 : Readiness::progressing;
  put(status::ready({{readiness, report.cause}}));
  base::ensure(status, {"manifestStatuses"}).emplace_array().push_back(release::to_status_entry(report, set));
}

}  // namespace plan
