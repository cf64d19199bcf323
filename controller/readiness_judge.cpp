#include "controller/readiness_judge.hpp"

#include "apply/hand_edit.hpp"
#include "apply/secrets.hpp"
#include "base/text.hpp"

namespace controller {
namespace {

using Caveat = status::Readiness::Caveat;
using ReadinessState = status::Readiness::State;

constexpr std::size_t kLongestQuoteInACause = 300;

}  // namespace

struct ReadinessJudge::Look {
  const apply::Manifest& manifest;
  const Observation& seen;
  const base::Json& live;
  // A copy, since the inventory may change during a request.
  const InventoryEntry before;
  status::Readiness readiness;
  // A rule that a user wrote calls the object unhealthy, so nothing excuses it.
  bool is_overruled = false;
  plan::FollowUp follow_up = before.follow_up;
  base::Clock::time_point now = base::Clock::now();
};

void ReadinessJudge::unsettle_due(WorkEntry& entry) {
  const auto now = base::Clock::now();
  for (auto& object : entry.objects) {
    if (object.follow_up.is_due(now)) object.settled = false;
  }
}

base::Task<> ReadinessJudge::judge(const Observation& seen, const base::Json& live,
                                   const interpret::Reflection& reflection, bool was_reported) {
  const Step& step = seen.result->step;
  const apply::Manifest& manifest = revision_.manifests[*step.manifest];
  if (entry_.find(step.key) == nullptr) co_return;
  const base::Json& asked = manifest.uses(apply::Strategy::read_only) ? live : manifest.object;
  Look look{.manifest = manifest,
            .seen = seen,
            .live = live,
            .before = *entry_.find(step.key),
            .readiness = status::readiness_of(live, asked, reflection),
            .is_overruled = reflection.is_users_verdict && reflection.health == interpret::Health::unhealthy};
  look.readiness.cause = apply::redacted(std::move(look.readiness.cause), live);
  const bool is_ready = look.readiness.state == ReadinessState::ready;
  const bool is_pod = manifest.key.group.empty() && manifest.key.kind == "Pod";

  if (revision_.permits.reflects && apply::is_custom(manifest.key)) {
    weigh_status(look, was_reported);
  } else if (!revision_.permits.reflects || is_ready || !(is_pod || plan::is_workload(live) || may_be_excused(live))) {
    look.follow_up = {};
  } else {
    if (look.follow_up.note_spec(live) || look.before.readiness.evidence.empty())
      look.follow_up.trouble = plan::Trouble::none;
    if (look.follow_up.trouble != plan::Trouble::none) look.readiness.evidence = look.before.readiness.evidence;
    co_await (is_pod ? update_evidence(look, manifest.key.name, plan::diagnose(live)) : look_behind(look));
  }

  // While nothing is repaired, what runs may be somebody's hot fix, and its health says nothing about the release.
  if (revision_.only_observes() && look.readiness.state == ReadinessState::ready && seen.ended_in({Verb::observe})) {
    const std::string field =
        co_await apply::hand_edited_field(manifest, live, look.before.last_applied, member_.interpreter);
    if (!field.empty()) {
      look.readiness = {ReadinessState::progressing, "it was changed at the site, and differs from its manifest in " +
                                                         base::shortened(field, kLongestQuoteInACause)};
    }
  }
  if (InventoryEntry* object = entry_.find(step.key)) {
    object->readiness = std::move(look.readiness);
    object->follow_up = look.follow_up;
  }
}

void ReadinessJudge::weigh_status(Look& look, bool was_reported) {
  const plan::FollowUp::Write write{.manifest_hash = look.before.last_applied.manifest_hash,
                                    .in_this_pass = look.seen.wrote(),
                                    .was_reported = was_reported};
  const bool has_subresource = look.seen.resource && look.seen.resource->has_status;
  look.follow_up.pending = false;
  if (!look.follow_up.doubts_status(look.live, has_subresource, write, look.now)) return;
  // A status that names an earlier generation is known to be old, and will say so until it changes.
  if (!status::controller_has_seen_spec(look.live)) return;
  look.follow_up.await_operator();
  look.readiness = {ReadinessState::progressing, "its controller has not reported on its latest spec",
                    Caveat::unconfirmed};
}

base::Task<> ReadinessJudge::look_behind(Look& look) {
  const base::Json& live = look.live;
  plan::FollowUp& follow_up = look.follow_up;
  const bool has_failed = look.readiness.state == ReadinessState::failed;
  const bool is_claim = !plan::is_workload(live);
  const bool is_final = revision_.permits.verifies || has_failed;
  if (!is_claim && !is_final && !(status::controller_has_seen_spec(live) && plan::has_pods(live))) {
    follow_up.pending = false;
    co_return;
  }
  // The steps of a rollout cost no read of its Pods. A change of the verdict does, so that the hub is told only once.
  const bool reads = is_claim || revision_.permits.verifies || follow_up.is_due(look.now) ||
                     look.readiness.state != look.before.readiness.state;
  follow_up.await_pods(plan::version_token(live) != look.before.reported_version, reads, look.now);
  if (!reads) co_return;

  Background found;
  try {
    found = co_await read_background(member_, live);
  } catch (const base::Error& error) {
    if (kube::is_transient(error) && may_be_excused(live)) look.readiness.caveat = Caveat::unconfirmed;
    if (kube::is_refusal(error) && look.readiness.evidence.empty()) {
      look.readiness.evidence = "no more is known: " + base::shortened(error.what(), kLongestQuoteInACause);
      follow_up.trouble = plan::Trouble::starting;
    }
    co_return;
  }
  if (found.is_final || (has_failed && look.manifest.run != 0)) follow_up.pending = false;
  if (found.is_excused && !look.is_overruled) {
    look.readiness = {ReadinessState::ready};
    follow_up.trouble = plan::Trouble::none;
    if (follow_up.pending) follow_up.await_long(look.now);
    co_return;
  }

  const bool holds_its_manifest =
      (look.seen.wrote() || look.seen.ended_in({Verb::unchanged})) && !look.manifest.uses(apply::Strategy::create_only);
  if (look.manifest.key.kind == "StatefulSet" && holds_its_manifest && status::controller_has_seen_spec(live) &&
      revision_.permits.writes != release::Permits::Writes::none) {
    for (auto& pod : plan::stuck_pods(live, found.pods, revision_.stage == Revision::Stage::rolled_back))
      stuck_pods.push_back({look.manifest.key.ns, std::move(pod)});
  }

  plan::PodSummary worst = found.pods.empty() ? plan::PodSummary() : std::move(found.pods.front());
  const plan::Trouble trouble = worst.diagnosis.trouble;
  // A Job that has failed may have deleted its Pods, and then the earlier evidence is all that there is.
  if (trouble == plan::Trouble::none && has_failed) co_return;
  if (trouble == plan::Trouble::none || trouble > plan::Trouble::starting || is_final || follow_up.is_stuck(look.now))
    co_await update_evidence(look, std::move(worst.name), std::move(worst.diagnosis));
}

base::Task<> ReadinessJudge::update_evidence(Look& look, std::string pod, plan::Diagnosis diagnosis) {
  if (!revision_.permits.verifies && !plan::is_news(look.follow_up.trouble, diagnosis.trouble)) co_return;
  look.follow_up.trouble = diagnosis.trouble;
  look.readiness.evidence.clear();
  if (diagnosis.trouble == plan::Trouble::none) co_return;
  look.readiness.evidence =
      co_await evidence_of(member_, cache_, look.manifest.key.ns, std::move(pod), std::move(diagnosis));
}

}  // namespace controller
