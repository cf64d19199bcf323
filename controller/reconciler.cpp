#include "controller/reconciler.hpp"

#include "controller/delivery.hpp"
#include "controller/retirement.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;
using base::Task;

constexpr base::Duration kRestBetweenReports{500};

Task<> change_finalizer(Pass& pass, bool present) {
  Workshop& shop = pass.shop;
  if (shop.mode != Mode::online) {
    pass.waits_for_source = true;
    co_return;
  }
  try {
    const Json work =
        co_await shop.hub->set_finalizer(pass.record->name, std::string(kube::uid_of(pass.work)), present);
    shop.hub_outages.cleared();
    if (present && !work.is_null() && !pass.superseded()) {
      // Its watch may have shown something newer already.
      if (kube::version_number(kube::version_of(work)) >= kube::version_number(pass.record->hub_version))
        shop.take(work, Urgency::fresh);
    }
  } catch (const base::Error& error) {
    if (shop.hub->link_up()) shop.hub_outages.failed(error.what());
    pass.fail(error.retry_after());
  }
}

bool needs_finalizer(const Pass& pass) {
  return !pass.record->finalizer_settled && !pass.record->suspended && pass.shop.settings.controllers.execution &&
         std::ranges::any_of(pass.manifests, [](const apply::Manifest& each) { return each.problem.empty(); });
}

bool is_too_much_for_the_hub(const kube::Reply& reply) {
  return reply.code == 413 || reply.code == 422 ||
         (reply.code == 500 && reply.problem().find("large") != std::string::npos);
}

Task<> report(Pass& pass) {
  Workshop& shop = pass.shop;
  WorkEntry& record = *pass.record;
  if (!shop.hub || record.gone || record.status == record.hub_status || !pass.status().is_object()) co_return;
  if (shop.mode != Mode::online) {
    pass.waits_for_source = true;
    co_return;
  }
  const auto now = base::Clock::now();
  if (const auto rest = std::chrono::ceil<base::Duration>(record.reported_at + kRestBetweenReports - now);
      rest.count() > 0) {
    co_return pass.come_back_in(rest);
  }
  record.reported_at = now;
  const auto sent = record.status;
  const std::string version = record.hub_version;
  kube::Reply reply = co_await shop.hub->write_status(record.name, version, pass.status());
  if (is_too_much_for_the_hub(reply) && !record.gone) {
    base::log::warn("the hub refuses a Work's status, so its objects' own statuses are left out",
                    {{"work", record.name}, {"cause", reply.problem()}});
    reply = co_await shop.hub->write_status(record.name, version, status::without_reflected_statuses(pass.status()));
  }
  if (!reply.ok()) {
    // After a conflict or a deletion the watch brings the news.
    if (!reply.lost_race() && !reply.object_missing() && shop.hub->link_up()) shop.hub_outages.failed(reply.problem());
    co_return pass.fail(reply.retry_after);
  }
  shop.hub_outages.cleared();
  base::with_parsed(reply.body, [&](const Json& written) {
    if (kube::version_number(kube::version_of(written)) < kube::version_number(record.hub_version)) return;
    record.hub_version = kube::version_of(written);
    record.hub_status = sent;
  });
}

}  // namespace

bool Pass::load() {
  body = record->body;
  Json stored = shop.cache.body(*record);
  if (stored.is_null()) return false;
  base::ensure(work, {"metadata"}) = base::at(stored, {"metadata"});
  owner = work::Owner::of(work);
  preserve = base::flag(stored, {"spec", "preserveResourcesOnDeletion"});
  manifests = apply::prepare(std::move(stored), owner, shop.customize);
  return true;
}

void Pass::fail(base::Duration not_before) {
  failed = true;
  retry_after = std::max(retry_after, not_before);
}

Json& Pass::status() {
  if (loaded_status_hash != record->status) loaded_status = shop.cache.status(*record);
  loaded_status_hash = record->status;
  return loaded_status;
}

bool Pass::set_condition(const status::Condition& condition) {
  return status::put_work_condition(status(), condition, base::integer(work, {"metadata", "generation"}));
}

void Pass::store_status() {
  shop.cache.set_status(*record, status());
  loaded_status_hash = record->status;
}

void Pass::raise_on_work(std::string_view component, std::string_view reason, std::string message) const {
  if (shop.events)
    shop.events->raise(
        {status::about_work(owner.ns, owner.name, kube::uid_of(work)), component, reason, std::move(message)});
}

Task<> reconcile(Pass& pass) {
  if (!pass.load()) co_return;
  WorkEntry& record = *pass.record;
  if (!record.terminating) {
    if (needs_finalizer(pass)) {
      // The Work comes back as the hub then has it.
      co_await change_finalizer(pass, true);
      co_return;
    }
    co_await deliver(pass);
  } else {
    record.state = WorkState::deleting;
    record.in_conflict = false;
    record.readiness = status::Readiness::State::unknown;
    // Whoever stripped the finalizer wants the objects to stay.
    if (!kube::has_finalizer(pass.work, work::kFinalizer) || !pass.shop.settings.controllers.execution) co_return;
    const bool was_obstructed = !status::find_condition(pass.status(), status::kDeleted).is_null();
    const bool finished = co_await retire(pass);
    if (finished && !pass.shop.hub) co_return pass.shop.cache.drop(record);
    if (finished) {
      // Another's finalizer may keep the Work, which must then no longer say that its deletion is held or refused.
      record.reported_at = {};
      if (was_obstructed) co_await report(pass);
      co_await change_finalizer(pass, false);
      co_return;
    }
  }
  if (!pass.superseded()) co_await report(pass);
}

}  // namespace controller
