#include "controller/applier.hpp"

#include <set>

#include "apply/contents.hpp"
#include "apply/secrets.hpp"
#include "apply/sharing.hpp"
#include "apply/update.hpp"
#include "status/finished_job.hpp"
#include "status/work_status.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;
using base::Task;

constexpr base::Duration kPollNewKind{100};
constexpr int kPollsForANewKind = 30;
constexpr base::Duration kLagOfAWatch{500};

bool is_write(const Step& step) {
  return step.verb == Verb::create || step.verb == Verb::update || step.verb == Verb::adopt;
}

bool changes_the_member(const Step& step) {
  return is_write(step) || step.verb == Verb::recreate || step.verb == Verb::detach || step.verb == Verb::orphan ||
         step.verb == Verb::share || step.verb == Verb::remove;
}

}  // namespace

class Applier::Pass {
 public:
  Pass(Applier& applier, WorkEntry& entry, Revision& revision, plan::PlanContext now, Listener listener)
      : applier_(applier),
        member_(applier.member_),
        cache_(applier.cache_),
        entry_(entry),
        revision_(revision),
        now_(std::move(now)),
        listener_(std::move(listener)) {
    if (!revision.is_removing()) observed_.manifests.resize(revision.manifests.size());
  }

  Task<std::optional<Observed>> run() {
    const plan::ClaimsOn claims = [this](const std::string& key, const Json& live) {
      plan::Claims found = cache_.claims.claims_on(key, live, entry_);
      found.contested |= cache_.orphans.has(key);
      found.handed_over_by = cache_.orphans.handed_over_by(key);
      return found;
    };
    for (bool moved = true; std::exchange(moved, false);) {
      now_.guard_has_room = applier_.guard_.has_room({});
      if (applier_.guard_.enabled()) now_.guard = entry_.stored.guard;
      observed_.waits = plan::next_steps(revision_, entry_.objects, observed_, claims, now_);
      for (const Step& step : observed_.waits) {
        if (step.verb == Verb::wait && !step.manifest) continue;
        moved = true;
        if (auto check = changes_the_member(step) && listener_.before_write ? listener_.before_write() : std::nullopt) {
          co_await std::move(*check);
          if (listener_.must_stop()) co_return std::nullopt;
          // The plan may be out of date after that wait, and one check is enough.
          listener_.before_write = nullptr;
          break;
        }
        Observation& seen = step.manifest ? observed_.manifests[*step.manifest] : observed_.leaving[step.key];
        try {
          co_await (step.manifest ? apply_step(step, seen) : prune_step(step, seen));
        } catch (const base::Error& error) {
          const bool may_be_cured = is_write(step) && kube::is_refusal(error) && kube::missing_namespace(error).empty();
          (may_be_cured ? seen.refusal : seen.error) = error;
        }
        if (listener_.must_stop() || (seen.error && !member_.client.link_up())) co_return std::nullopt;
        // The rest of the plan rested on another answer.
        if (!seen.result) break;
      }
    }
    co_return std::move(observed_);
  }

 private:
  Task<> apply_step(const Step& step, Observation& seen) {
    apply::Manifest& manifest = revision_.manifests[*step.manifest];
    if (step.verb == Verb::resolve) co_return co_await resolve(manifest, seen);
    if (step.verb == Verb::read) {
      co_await read(step.key, manifest.key, seen);
      if (manifest.run != 0) co_await find_removed_job(step.key, manifest, seen);
      co_return;
    }
    if (is_write(step)) co_return co_await write(step, manifest, seen);
    if (step.verb == Verb::validate) co_return co_await validate(manifest, seen);
    if (step.verb == Verb::recreate) {
      Json before = seen.live;
      const bool removed = co_await remove(step, seen);
      if (removed) predecessors_[step.key] = std::move(before);
      seen.replaced |= removed;
      seen.is_read = false;
      seen.refusal.reset();
      co_return;
    }
    if (step.verb == Verb::share) {
      kube::Request request{.method = "PUT",
                            .path = seen.resource->path({}, manifest.key.name),
                            .body = base::to_json(apply::with_missing_keys(seen.live, manifest.object))};
      apply::Written written = co_await member_.write(*seen.resource, std::move(request));
      if (written.object.is_null()) co_return lose_race(seen);
      co_return finish(seen, {.step = step, .before = std::exchange(seen.live, std::move(written.object))});
    }
    if (step.verb == Verb::finished && manifest.age != apply::Manifest::Age::waiting)
      entry_.find(step.key)->last_applied.manifest_hash = seen.manifest_hash;
    const bool is_theirs = step.verb == Verb::conflict || step.verb == Verb::wait;
    const bool ours = manifest.uses(apply::Strategy::read_only) || apply::carries_id(seen.live, revision_.owner);
    finish(seen, {.step = step,
                  .is_repair = is_same_manifest(step.key, seen),
                  .ours = ours && !is_theirs && !seen.live.is_null()});
  }

  // Indexes and watches the object under the key that its kind's scope gives it.
  Task<> resolve(apply::Manifest& manifest, Observation& seen) {
    const std::string api_version(kube::api_version_of(manifest.object));
    auto resource = co_await member_.discovery.resolve(api_version, manifest.key.kind);
    // A CRD takes a moment to be served, and one in the same Work should not make that Work fail.
    for (int polls = 0; !resource && new_groups_.contains(manifest.key.group) && polls < kPollsForANewKind; ++polls) {
      co_await base::sleep(kPollNewKind);
      member_.discovery.forget(manifest.key.group);
      resource = co_await member_.discovery.resolve(api_version, manifest.key.kind);
    }
    if (!resource && member_.dry_run && cache_.claims.defines_group(manifest.key.group))
      co_return pretend(seen, "its CRD");
    seen.unserved = !resource;
    if (!resource) {
      new_groups_.erase(manifest.key.group);
      base::fail("the member does not serve the kind {} in {}; check the spelling, or install its CRD",
                 manifest.key.kind, api_version);
    }
    if (!resource->readable) base::fail("objects of this kind cannot be read back, so they cannot be managed");
    if (listener_.must_stop()) co_return;

    const std::string as_written = pack(manifest.key);
    manifest.fit_scope(*resource);
    const std::string key = pack(manifest.key);
    if (key != as_written) cache_.claims.untrack(entry_, as_written);
    if (!resolved_.insert(key).second) manifest.problem = "the Work lists this object twice";
    if (std::string outside = member_.scope.why_outside(manifest.key); !outside.empty()) {
      manifest.problem = std::move(outside);
      manifest.out_of_scope = true;
    }
    if (!manifest.problem.empty()) co_return;
    InventoryEntry& object = cache_.claims.track(entry_, key);
    object.list_with(manifest.controls);
    if (applier_.watches_ != nullptr && resource->watchable)
      object.watch = applier_.watches_->follow(*resource, manifest.key, object.read_only);
    seen.manifest_hash = apply::manifest_hash_of(manifest, member_.interpreter);
    seen.resource = std::move(resource);
  }

  Task<> read(const std::string& key, kube::ObjectKey object, Observation& seen) {
    Json live;
    if (!seen.asked && applier_.watches_ != nullptr)
      live = applier_.watches_->take_seen(*entry_.find(key), seen.resource->api_version);
    begin_look(key, seen);
    if (const auto pretended = applier_.pretended_.find(key); pretended != applier_.pretended_.end()) {
      live = pretended->second;
    } else if (live.is_null()) {
      live = co_await member_.read(*seen.resource, object);
    }
    // A quota or a taken address may refuse a blind write before the server notices what exists.
    if (!live.is_null()) seen.refusal.reset();
    seen.live = std::move(live);
    seen.is_read = true;
    listener_.read(key, seen.live);
  }

  Task<> find_removed_job(const std::string& key, const apply::Manifest& manifest, Observation& seen) {
    seen.removed_job = kube::is_terminating(seen.live) ? seen.live : Json();
    const status::JobRun marked = entry_.find(key)->last_run.of(manifest.run);
    const bool was_running =
        marked == status::JobRun::started || (marked == status::JobRun::none && is_same_manifest(key, seen));
    if (!seen.live.is_null() || applier_.watches_ == nullptr || !was_running) co_return;
    // Only the watch can say how it ended, and it may be a moment behind.
    if (applier_.watches_->removed_job(key).is_null()) co_await base::sleep(kLagOfAWatch);
    seen.removed_job = applier_.watches_->removed_job(key);
  }

  Task<> validate(const apply::Manifest& manifest, Observation& seen) {
    const apply::ObjectClient client(member_, *seen.resource, manifest);
    try {
      co_await client.require_valid();
      seen.invalid = "";
    } catch (const base::Error& error) {
      if (!kube::is_refusal(error)) throw;
      seen.invalid = error.what();
    }
  }

  Task<> write(const Step& step, const apply::Manifest& manifest, Observation& seen) {
    const InventoryEntry last = *entry_.find(step.key);
    const bool is_same = is_same_manifest(step.key, seen);
    begin_look(step.key, seen);
    auto history = is_same ? apply::Updater::History::same_manifest : apply::Updater::History::other_manifest;
    if (last.last_applied.manifest_hash == 0) history = apply::Updater::History::none;
    if (step.verb == Verb::adopt) {
      history = apply::Updater::History::others_object;
      // A rollback must spare the object even if the agent is killed right after the write.
      entry_.find(step.key)->adopted = true;
      co_await commit_to_record();
      if (listener_.must_stop()) co_return;
    }

    const apply::ObjectWriter writer(member_, *seen.resource, manifest);
    apply::Applied applied;
    if (member_.dry_run && (applier_.pretended_.contains(step.key) || seen.unblocked)) {
      // The server still has what the plan has put out of the way, so it shows the object only under another name.
      applied.object = co_await writer.client.as_if_created();
      if (applied.object.is_null()) applied.object = manifest.object;
      base::ensure(applied.object, {"metadata", "name"}) = manifest.key.name;
    } else if (step.verb == Verb::create) {
      applied = co_await create(writer, seen);
      if (seen.result) co_return;
    } else if (seen.is_read) {
      applied = co_await writer.update(seen.live, last.last_applied, history, plan::hub_changed(last, seen, now_));
    } else {
      applied = co_await writer.replace_unread(last.reported_version);
    }
    if (applied.object.is_null()) co_return lose_race(seen);

    // Writing a field that the member has come to know undoes nobody's edit.
    const bool catches_up = step.verb == Verb::update && !manifest.uses(apply::Strategy::create_only) &&
                            last.last_applied.incomplete && now_.retry_dropped_fields;
    plan::ManifestResult result{.step = step, .is_repair = is_same && !catches_up, .ours = true};
    result.step.why = applied.last_applied.remark;
    result.step.wholly_ours = applied.wholly_ours;
    const bool is_unchanged =
        seen.is_read ? !seen.live.is_null() && apply::content_of(applied.object) == apply::content_of(seen.live)
                     : plan::version_token(applied.object) == last.reported_version;
    if (is_unchanged) result.step.verb = Verb::unchanged;
    result.before = std::exchange(seen.live, std::move(applied.object));
    if (seen.replaced) {
      result.step.verb = Verb::recreate;
      result.before = std::move(predecessors_[step.key]);
    }
    if (InventoryEntry* object = entry_.find(step.key)) object->last_applied = std::move(applied.last_applied);
    if (!kube::is_terminating(seen.live)) finish(seen, std::move(result));
  }

  Task<apply::Applied> create(const apply::ObjectWriter& writer, Observation& seen) {
    try {
      co_return co_await writer.create();
    } catch (const base::Error& error) {
      const std::string awaited = pack({.kind = "Namespace", .name = std::string(kube::missing_namespace(error))});
      if (!member_.dry_run || cache_.claimants(awaited).empty()) throw;
    }
    pretend(seen, "its Namespace");
    co_return apply::Applied();
  }

  Task<> prune_step(const Step& step, Observation& seen) {
    if (step.verb == Verb::read) {
      const apply::Member::Located located = co_await member_.locate(unpack(step.key));
      seen.resource = located.resource;
      seen.is_read = seen.asked = true;
      if (located.is_readable()) co_await read(step.key, located.key, seen);
      if (!located.outside.empty() && !member_.dry_run) {
        base::log::warn("left in place",
                        {{"work", entry_.name}, {"object", located.key.describe()}, {"cause", located.outside}});
      }
      co_return;
    }
    if (step.verb == Verb::survey) {
      const auto is_going = [this](const kube::ObjectKey& key) {
        const auto pretended = applier_.pretended_.find(pack(key));
        return pretended != applier_.pretended_.end() && pretended->second.is_null();
      };
      seen.why_stays = co_await apply::why_container_stays(member_, seen.live, is_going);
      co_return;
    }
    plan::ManifestResult result{.step = step, .before = seen.live};
    if (step.verb == Verb::detach || step.verb == Verb::orphan) {
      if (step.verb == Verb::orphan) note_orphan(seen.live, false);
      apply::Written written = co_await member_.detach(*seen.resource, seen.live, step.verb == Verb::orphan);
      if (written.object.is_null()) co_return lose_race(seen);
      seen.live = std::move(written.object);
    } else if (step.verb == Verb::remove) {
      const bool removed = co_await remove(step, seen);
      if (!removed) co_return;
      if (step.unblocks) {
        observed_.manifests[*step.unblocks].refusal.reset();
        observed_.manifests[*step.unblocks].unblocked = true;
      }
      // The plan says whether to wait for what its finalizers keep.
      if (kube::is_terminating(seen.live)) co_return listener_.finished(nullptr, {.result = std::move(result)});
    }
    if (!listener_.must_stop()) let_go(seen, std::move(result));
  }

  // False if somebody's write came first, or the guard has filled up since the plan was made.
  Task<bool> remove(const Step& step, Observation& seen) {
    if (step.counts && entry_.stored.guard != plan::Guard::approved) {
      if (!applier_.guard_.admit({})) co_return false;
      cache_.store.set_value(kRecentDeletions, base::to_json(applier_.guard_.save({})));
      entry_.stored.guard = plan::Guard::approved;
      commit();
    }
    apply::Written written = co_await member_.remove(*seen.resource, seen.live);
    if (written.object.is_null()) {
      lose_race(seen);
      co_return false;
    }
    if (member_.dry_run) applier_.pretended_[step.key] = nullptr;
    seen.live = kube::is_terminating(written.object) ? std::move(written.object) : Json();
    co_return true;
  }

  void let_go(Observation& seen, plan::ManifestResult result) {
    const Step& step = result.step;
    if (step.verb == Verb::block || step.verb == Verb::await) {
      // So that a confirmation on the object, or its end, is noticed.
      InventoryEntry& object = *entry_.find(step.key);
      object.end_look(seen.live, false, false);
      if (applier_.watches_ != nullptr && seen.resource->watchable)
        object.watch = applier_.watches_->follow(*seen.resource, kube::ObjectKey::of(seen.live), false);
    } else if (step.verb == Verb::spare) {
      entry_.find(step.key)->listed = true;
    } else if (step.verb != Verb::fail) {
      cache_.claims.untrack(entry_, step.key);
      // The object is nobody's until the other Work has written it, and that write may fail.
      if (step.verb == Verb::hand_over) note_orphan(result.before, true);
    }
    finish(seen, std::move(result));
  }

  void note_orphan(const Json& live, bool handed_over) {
    const work::Owner last_owner{.name = entry_.name, .id = std::string(kube::label(live, work::kPermanentId))};
    cache_.orphans.add(pack(kube::ObjectKey::of(live)), last_owner, handed_over);
    commit();
  }

  void commit() {
    cache_.save(entry_);
    cache_.store.commit();
  }

  Task<> commit_to_record() {
    commit();
    if (auto written = listener_.await_record()) co_await std::move(*written);
  }

  void note_in_inventory(const plan::ManifestResult& result, bool asked) {
    const Step& step = result.step;
    InventoryEntry* object = entry_.find(step.key);
    if (object == nullptr || step.verb == Verb::skip) return;
    // The object's entry in the status now says nothing, so it must be read again once the manifest is fixed.
    if (!asked) object->settled = false;
    if (asked && step.verb != Verb::fail) object->refused = step.verb == Verb::conflict;
    if (result.ours && step.verb != Verb::observe) cache_.orphans.remove(step.key);
  }

  void begin_look(const std::string& key, Observation& seen) {
    seen.asked = true;
    if (!seen.is_read) entry_.find(key)->begin_look();
  }

  static void lose_race(Observation& seen) {
    ++seen.races;
    seen.is_read = false;
  }

  [[nodiscard]] bool is_same_manifest(const std::string& key, const Observation& seen) const {
    const InventoryEntry* object = entry_.find(key);
    return object != nullptr && seen.resource && object->last_applied.manifest_hash == seen.manifest_hash;
  }

  void pretend(Observation& seen, std::string_view missing) {
    const auto index = static_cast<std::size_t>(&seen - observed_.manifests.data());
    seen.live = revision_.manifests[index].object;
    finish(seen, {.step = {Verb::create, pack(revision_.manifests[index].key), index,
                           fmt::format("not checked by the server: {} is yet to be created", missing)}});
  }

  void finish(Observation& seen, plan::ManifestResult result) {
    Step& step = result.step;
    const apply::Manifest* manifest = step.manifest ? &revision_.manifests[*step.manifest] : nullptr;
    step.why =
        apply::redacted(apply::redacted(std::move(step.why), seen.live), manifest ? manifest->object : seen.live);
    const bool wrote = changes_the_member(step) && step.verb != Verb::remove;
    if (wrote && member_.dry_run && cache_.claimants(step.key).size() > (manifest ? 1 : 0))
      applier_.pretended_[step.key] = seen.live;
    if (manifest != nullptr) {
      // The server may not yet have followed a CRD that this pass has changed.
      step.transient |= step.verb == Verb::fail && new_groups_.contains(manifest->key.group);
      if (wrote && !member_.dry_run && manifest->key.kind == "CustomResourceDefinition")
        member_.discovery.forget(*new_groups_.emplace(base::text(manifest->object, {"spec", "group"})).first);
      note_in_inventory(result, seen.asked);
    }
    if (step.verb == Verb::block) entry_.stored.guard = plan::Guard::blocked;
    seen.result = std::move(result);
    listener_.finished(manifest, seen);
  }

  Applier& applier_;
  const apply::Member& member_;
  WorkCache& cache_;
  WorkEntry& entry_;
  Revision& revision_;
  plan::PlanContext now_;
  Listener listener_;
  Observed observed_;
  std::set<std::string> resolved_;
  std::map<std::string, Json> predecessors_;
  // The groups of the CRDs that this pass has written.
  std::set<std::string, std::less<>> new_groups_;
};

Applier::Applier(const apply::Member& member, WorkCache& cache, apply::DeletionGuard guard, MemberWatches* watches)
    : member_(member), cache_(cache), guard_(std::move(guard)), watches_(watches) {
  recall_deletions();
}

void Applier::recall_deletions() { guard_.restore(cache_.store.json(kRecentDeletions), {}); }

Task<std::optional<Observed>> Applier::run(WorkEntry& entry, Revision& revision, const Json& status,
                                           plan::PlanContext now, Listener listener) {
  now.applied_before = !status::find_condition(status, status::kApplied).is_null();
  // A store that was filled from the member's record has no status until the hub is back.
  const bool has_landed = status.is_null() && now.store_is_latest && revision.stage == Revision::Stage::whole &&
                          !revision.is_member && revision.permits.writes != release::Permits::Writes::change;
  now.applied_before |= has_landed;
  now.reported_applied = has_landed || status::is_applied(status, revision.generation);
  now.confined = !member_.scope.has_every_namespace();
  const plan::StatusEntries entries = plan::entries_by_key(status);
  now.reported = [&entries](const std::string& key) { return entries.contains(key) ? entries.at(key) : Json(); };
  Pass pass(*this, entry, revision, std::move(now), std::move(listener));
  co_return co_await pass.run();
}

}  // namespace controller
