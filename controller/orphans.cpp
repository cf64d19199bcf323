#include "controller/orphans.hpp"

#include "base/log.hpp"

namespace controller {

using store::Table;

Orphans::Orphans(store::Store& store) : store_(store) {
  store_.each(Table::orphans, [this](std::string_view key, std::string_view) { known_.insert(base::hash_text(key)); });
}

std::string Orphans::handed_over_by(const std::string& key) const {
  const auto stored = has(key) ? store_.get(Table::orphans, key) : std::nullopt;
  const base::Json row = stored ? base::parse_json(*stored) : base::Json();
  return std::string(base::flag(row, {"handedOver"}) ? base::text(row, {"id"}) : "");
}

void Orphans::add(const std::string& key, const work::Owner& last_owner, bool handed_over) {
  known_.insert(base::hash_text(key));
  base::Object row{{"work", last_owner.name}, {"id", last_owner.id}, {"since", base::timestamp()}};
  if (handed_over) row["handedOver"] = true;
  store_.put(Table::orphans, key, base::to_json(row));
  check_soon(key);
}

void Orphans::restore(std::string_view key, std::string_view row) {
  known_.insert(base::hash_text(key));
  store_.put(Table::orphans, key, std::string(row));
}

void Orphans::check_soon(const std::string& key) {
  if (!has(key)) return;
  unchecked_.push_back(key);
  added_.set();
}

void Orphans::remove(const std::string& key) {
  if (known_.erase(base::hash_text(key)) > 0) store_.erase(Table::orphans, key);
}

base::Task<> Orphans::run(const apply::Member& member) {
  for (bool only_the_new = false;; only_the_new = co_await added_.wait_for(std::chrono::minutes(10))) {
    co_await base::sleep(std::chrono::seconds(1));
    std::vector<std::string> keys = std::exchange(unchecked_, {});
    if (!only_the_new && !known_.empty()) {
      keys.clear();
      store_.each(Table::orphans, [&](std::string_view key, std::string_view) { keys.emplace_back(key); });
    }
    for (auto& key : keys) {
      while (!member.client.link_up()) co_await member.client.pause(std::chrono::minutes(1));
      co_await check(member, std::move(key));
    }
  }
}

base::Task<> Orphans::check(const apply::Member& member, std::string key) {
  const auto stored = store_.get(Table::orphans, key);
  if (!stored) co_return;
  const kube::ObjectKey object = unpack(key);
  try {
    const apply::Member::Located located = co_await member.locate(object);
    if (!located.outside.empty()) co_return;
    base::Json live;
    if (located.resource) live = co_await member.read(*located.resource, located.key);
    const work::Owner last_owner{.id = std::string(base::text(base::parse_json(*stored), {"id"}))};
    if (!apply::carries_id(live, last_owner) && !apply::is_orphan(live) && store_.get(Table::orphans, key) == stored)
      remove(key);
  } catch (const base::Error& error) {
    base::log::debug("cannot check an orphan", {{"object", object.describe()}, {"cause", error.what()}});
  }
}

}  // namespace controller
