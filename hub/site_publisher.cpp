#include "hub/site_publisher.hpp"

#include "policy/sharing.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace hub {
namespace {

using base::Json;
using SiteAction = policy::PublishStep::Action;

[[noreturn]] void fail_as_overtaken(std::string_view what) {
  base::fail("another publish, or an edit on the hub, has changed {} meanwhile", what);
}

}  // namespace

SitePublisher::SitePublisher(PublishRun& run, SitePlan& site, std::size_t writers)
    : run_(run), options_(run.options), site_(site), writers_(writers), ns_(work::execution_space(site.name)) {}

kube::ObjectKey SitePublisher::key_of(std::string_view work) const {
  return {std::string(kube::group_part(work::kApiVersion)), "Work", ns_, std::string(work)};
}

void SitePublisher::note_version_of(const Json& work) {
  newest_version_ = std::max(newest_version_, kube::version_number(kube::version_of(work)));
}

std::string_view SitePublisher::wanted_after(std::string_view work) const {
  return listing_.names(work) ? std::string_view() : edition_;
}

base::Task<> SitePublisher::check() {
  checks_ = true;
  co_await settle_members();
  site_.edition = edition_;
  site_.has_changes |= !stale_.empty() || !stale_last_.empty();
  if (const std::string excess = count_.excess(); !excess.empty() && !options_.allows_mass_prune) {
    run_.prunes_too_much = true;
    run_.add_obstacle(fmt::format("{} objects of the set {} would be pruned in {}", excess, options_.set, ns_));
  }
  std::optional<release::List> list = wanted_list();
  if (!list) co_return;
  site_.release = must_write(*list) ? list->id() : listing_.list.value_or(*list).id();
  if (!must_write(*list)) co_return;
  site_.has_changes = true;
  if (listing_.is_signed && !options_.signs())
    run_.output.warn({"the last release was signed and this one is not, so sites with trusted keys will refuse it"});
  try {
    policy::require_storable(listing_.successor(*list, options_.signs() ? "-" : "", run_.provenance));
  } catch (const base::Error& error) {
    run_.add_obstacle(
        fmt::format("{}; it lists {} Works, so split the input into several sets", error.what(), list->members.size()));
  }
  try {
    if (run_.obstacles.empty()) co_await seal(*list);
  } catch (const base::Error& error) {
    site_.signing_failed = true;
    run_.output.fail(fmt::format("nothing was written for {}: {}", site_.name, error.what()));
  }
}

base::Task<> SitePublisher::write() {
  try {
    co_await write_release();
  } catch (const base::Error& error) {
    run_.output.fail(fmt::format("the release for {} was not completed: {}", site_.name, error.what()));
  }
}

base::Task<> SitePublisher::write_release() {
  co_await settle_members();
  if (has_failed_ || run_.has_lost_the_hub()) base::fail("not all of its Works were written, so its list is as it was");
  std::string edition = edition_;
  const std::optional<release::List> list = wanted_list();
  if (list && must_write(*list)) edition = co_await write_list(*list);
  policy::HubObjects now = co_await read_hub_works(run_.hub, ns_, newest_version_);
  if (writes()) require_undisturbed(now, edition);
  // A dry run has replaced no list, so the marks for this edition are still there.
  if (!writes()) edition = "replaced";
  const std::function<base::Task<bool>()> turn = [&] { return prune_next(now, edition); };
  co_await side_by_side(writers_, turn);
  stale_ = std::exchange(stale_last_, {});
  co_await side_by_side(writers_, turn);
}

base::Task<> SitePublisher::settle_members() {
  const std::string list_name = release::list_work_name(options_.set);
  const Json named = kube::new_object(work::kApiVersion, "Work", ns_, list_name);
  list_work_ = co_await read_whole_object(run_.hub, named);
  note_version_of(list_work_);
  // Only their metadata tells that a member has been edited or deleted since the list was written.
  on_hub_ = co_await read_hub_works(run_.hub, ns_, newest_version_);
  on_hub_.erase(key_of(list_name));
  listing_ = Listing::of(list_work_);
  edition_ = policy::edition_of(list_work_);
  // What was checked and signed no longer holds, unless the other publish had the same release.
  if (!checks_ && edition_ != site_.edition && (!listing_.list || listing_.list->id() != site_.release))
    fail_as_overtaken("its list");

  policy::Holdings held = policy::holdings_of(on_hub_, options_.set);
  policy::KeptWorks kept = run_.renderer->kept(held);
  if (site_.cluster != nullptr) {
    // Nothing that the hub says may bear on what is signed.
    if (options_.signs()) kept = run_.renderer->kept_for_being_held(*site_.cluster, held);
    policy::ObjectStream next =
        options_.signs() ? run_.renderer->works(*site_.cluster, {})
                         : run_.renderer->works(*site_.cluster, policy::published_ids(on_hub_), std::move(held));
    const std::function<base::Task<bool>()> turn = [&] { return settle_next(next); };
    co_await side_by_side(checks_ ? 1 : writers_, turn);
  }
  if (has_failed_ && !checks_) co_return;
  for (const auto& [key, metadata] : on_hub_) {
    if (policy::is_held_by(metadata, options_.set)) co_await settle_unwanted(key, metadata, kept);
  }
}

base::Task<bool> SitePublisher::settle_next(policy::ObjectStream& next) {
  std::optional<Json> made = next();
  if (!made) co_return false;
  if (run_.has_lost_the_hub()) {
    has_failed_ = true;
    co_return false;
  }
  Json& rendered = *made;
  options_.signs() ? policy::avoid_any_other_set(rendered, options_.set)
                   : policy::avoid_other_sets(rendered, options_.set, on_hub_);
  const auto key = kube::ObjectKey::of(rendered);
  policy::make_member(rendered, options_.set, wanted_after(key.name));
  const auto signed_digest = options_.signs() ? std::optional(policy::digest_of(rendered)) : std::nullopt;
  const Json present = take_from(on_hub_, key);
  const DecideStep decide = [&](const Json& now) {
    policy::PublishStep step = policy::publish_step(rendered, now, options_.set, signed_digest);
    if (step.action != SiteAction::none) policy::require_storable(step.object);
    return step;
  };
  StepResult result = co_await settle_object(run_.hub, present, decide, writes());
  if (!result.stored.is_null()) co_await correct_record(result, signed_digest);
  if (take_note(key, result)) {
    members_[key.name] = {.digest = signed_digest.value_or(result.step.digest),
                          .edition = policy::edition_of(result.outcome()),
                          .content = options_.release.empty() ? policy::content_hash(rendered) : 0,
                          .suspended = base::flag(rendered, {"spec", "suspendDispatching"})};
  }
  if (!checks_) co_await options_.preview.show(run_.hub, site_.name, result.step);
  if (!checks_) co_return true;
  policy::PruneCount::Objects wanted = policy::objects_in_work(rendered);
  if (policy::is_held_by(present, options_.set)) {
    // A site also prunes the manifests that a written Work has dropped.
    policy::PruneCount::Objects before = wanted;
    if (result.step.action != SiteAction::none) before = co_await objects_in(present);
    count_.before.merge(before);
  }
  count_.after.merge(wanted);
  co_return true;
}

base::Task<> SitePublisher::correct_record(StepResult& result, const std::optional<release::Digest>& signed_digest) {
  const std::string edition = policy::edition_of(result.stored);
  const DecideStep decide = [&](const Json& now) {
    if (policy::edition_of(now) != edition) fail_as_overtaken("it");
    policy::PublishStep step = policy::record_step(now);
    if (signed_digest && step.digest != signed_digest)
      base::fail("the hub has stored something else than was signed; does its admission change Works?");
    return step;
  };
  const StepResult corrected = co_await settle_object(run_.hub, result.stored, decide, true);
  note_version_of(corrected.stored);
  result.step.digest = corrected.step.digest;
  result.failure = corrected.failure;
}

base::Task<> SitePublisher::settle_unwanted(const kube::ObjectKey& key, const Json& metadata,
                                            const policy::KeptWorks& kept) {
  const bool is_shared = policy::is_shared_beyond(metadata, options_.set);
  // A member that the list does not name was left by an interrupted publish. Naming it now would release it.
  const bool is_released = !listing_.list || listing_.names(key.name) || kube::label(metadata, work::kMemberOf).empty();
  const auto reason = is_released ? kept.find(key.name) : kept.end();
  const bool is_superseded = members_.contains(key.name + policy::suffix_for(options_.set));
  const bool goes = is_superseded || (options_.prunes && reason == kept.end());
  policy::PruneCount::Objects objects;
  if (checks_ || goes) objects = co_await objects_in(metadata);
  count_.before.insert(objects.begin(), objects.end());
  if (!goes || is_shared) count_.after.insert(objects.begin(), objects.end());
  if (goes) {
    (policy::has_namespace_or_crd(objects) ? stale_last_ : stale_).push_back(key);
    is_contested_ |= kube::annotation(metadata, policy::kWantedAfter) == edition_;
    co_return;
  }
  if (options_.signs()) {
    const std::string why = reason != kept.end() ? reason->second : key.describe();
    has_failed_ = true;
    run_.add_obstacle(fmt::format(
        "{}. A signed list names only what the input gives {}, so place it there or take it out", why, site_.name));
    co_return;
  }
  if (reason != kept.end()) run_.output.warn({reason->second});
  if (reason == kept.end() && checks_) site_.unwanted.push_back(key.name);
  if (is_shared || !is_released || (site_.cluster == nullptr && !options_.prunes)) co_return;
  const DecideStep decide = [&](const Json& now) {
    return policy::stay_step(now, options_.set, wanted_after(key.name));
  };
  const StepResult result = co_await settle_object(run_.hub, metadata, decide, writes());
  const bool is_idle = result.failure.empty() && result.step.action == SiteAction::none;
  if ((!is_idle && !take_note(key, result)) || result.step.object.is_null()) co_return;
  members_[key.name] = {.digest = result.step.digest,
                        .edition = policy::edition_of(result.outcome()),
                        .suspended = listing_.list && std::ranges::count(listing_.list->suspended, key.name) > 0};
}

bool SitePublisher::take_note(const kube::ObjectKey& key, const StepResult& result) {
  has_failed_ |= !result.failure.empty();
  note_version_of(result.outcome());
  if (checks_) {
    run_.note_planned(result);
    site_.has_changes |= result.step.action != SiteAction::none;
    site_.unchanged += result.step.action == SiteAction::none ? 1 : 0;
  } else {
    run_.tell(key, result.step.action, result);
  }
  return result.failure.empty();
}

base::Task<policy::PruneCount::Objects> SitePublisher::objects_in(Json metadata) {
  if (policy::binding_behind(metadata).name.empty()) metadata = co_await read_whole_object(run_.hub, metadata);
  co_return policy::objects_in_work(metadata);
}

std::optional<release::List> SitePublisher::wanted_list() const {
  if (site_.cluster == nullptr && !options_.prunes) return std::nullopt;
  // A site with trusted keys deletes only what a signed list drops.
  const bool must_drop = is_contested_ || (options_.signs() && !(stale_.empty() && stale_last_.empty()));
  if (members_.empty() && list_work_.is_null() && !must_drop) return std::nullopt;
  release::List list{.site = site_.name, .set = options_.set, .trial = options_.trial};
  for (const auto& [name, member] : members_) {
    list.members.push_back({name, member.digest});
    if (member.suspended) list.suspended.push_back(name);
  }
  list.name = options_.release.empty() ? default_name(list) : options_.release;
  return list;
}

// The members' digests cover the site's name. This leaves it out, so that `fleet` can count the sites of a release.
std::string SitePublisher::default_name(const release::List& list) const {
  std::string contents;
  for (const auto& [name, member] : members_) {
    // Leaving a Work out of the input, while it stays, makes no new release.
    if (!member.content && listing_.list && listing_.list->members == list.members) return listing_.list->name;
    contents += fmt::format("{} {:x}\n", name, member.content.value_or(0));
  }
  return release::Digest::of(contents).hex().substr(0, 8);
}

bool SitePublisher::must_write(const release::List& list) const {
  return is_contested_ || !listing_.serves_for(list, options_.signs());
}

base::Task<std::string> SitePublisher::seal(release::List& list) {
  if (site_.signature && edition_ == site_.edition) {
    list.sequence = site_.signature->sequence;
    if (release::Digest::of(release::to_text(list)) == site_.signature->of) co_return site_.signature->der;
  }
  list.sequence = listing_.next_sequence(base::wall_now(), options_.signs());
  if (!options_.signs() || options_.dry_run) co_return "";
  if (list.sequence < listing_.next_sequence({}, false))
    run_.output.warn(
        {"an earlier list is dated after this machine's clock, so a site that took it will hold this one"});
  const std::string text = release::to_text(list);
  std::string der = co_await options_.signer(release::signed_bytes(text));
  site_.signature = {list.sequence, release::Digest::of(text), der};
  co_return der;
}

base::Task<std::string> SitePublisher::write_list(release::List list) {
  const std::string signature = co_await seal(list);
  const DecideStep decide = [&](const Json& now) {
    const Listing present = Listing::of(now);
    if (policy::edition_of(now) == edition_)
      return policy::publish_step(present.successor(list, signature, run_.provenance), now, options_.set);
    // It is this very write, whose answer was lost, or that of another publish of the same input.
    if (!present.serves_for(list, options_.signs())) fail_as_overtaken("its list");
    return policy::PublishStep{SiteAction::none, now};
  };
  const StepResult result = co_await settle_object(run_.hub, list_work_, decide, writes());
  run_.outages += result.hub_unavailable ? 1 : 0;
  if (!result.failure.empty()) throw base::Error(result.failure);
  note_version_of(result.outcome());
  site_.release = list.id();
  options_.preview.note(site_.name, "publish", options_.release.empty() ? "a new release" : "release " + list.name);
  run_.output.say(fmt::format("Release {} {}published to {}", list.name, writes() ? "" : "would be ", site_.name));
  co_return policy::edition_of(result.outcome());
}

// Of two publishes that overlap, at least one sees the other's writes here.
void SitePublisher::require_undisturbed(const policy::HubObjects& now, const std::string& edition) const {
  const auto edition_now = [&](std::string_view work) {
    const auto found = now.find(key_of(work));
    return policy::edition_of(found == now.end() ? Json() : found->second);
  };
  if (edition_now(release::list_work_name(options_.set)) != edition) fail_as_overtaken("its list");
  for (const auto& [name, member] : members_) {
    if (edition_now(name) != member.edition) fail_as_overtaken(key_of(name).describe());
  }
}

base::Task<bool> SitePublisher::prune_next(policy::HubObjects& now, const std::string& edition) {
  if (stale_.empty() || run_.has_lost_the_hub()) co_return false;
  const kube::ObjectKey key = std::move(stale_.back());
  stale_.pop_back();
  const Json seen = take_from(now, key);
  const DecideStep decide = [&](const Json& present) {
    policy::PublishStep step = policy::prune_step(present, options_.set);
    const auto mark = kube::annotation(present, policy::kWantedAfter);
    if (step.action == SiteAction::prune && (mark == edition || mark != kube::annotation(seen, policy::kWantedAfter)))
      base::fail("another publish wants it");
    return step;
  };
  const StepResult result = co_await settle_object(run_.hub, seen, decide, writes());
  co_await options_.preview.show(run_.hub, site_.name, result.step);
  if (!result.failure.empty() || result.step.action != SiteAction::none)
    run_.tell(key, result.failure.empty() ? result.step.action : SiteAction::prune, result);
  co_return true;
}

}  // namespace hub
