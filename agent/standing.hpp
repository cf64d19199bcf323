#pragma once

#include "controller/workshop.hpp"

namespace agent {

// All that decides whether this agent may act.
struct Standing {
  bool leading = false;
  // A karmada-agent holds the hub's leader Lease.
  bool karmada_agent_live = false;
  // The site's overrides have been read, or have failed to be.
  bool overrides_ready = true;
  // The hub's interpreters have been listed.
  bool rules_ready = true;
  // The source has given a complete list in this term, and is still followed.
  bool source_current = false;
  // The member's Lease has been told of that list.
  bool store_named = false;
  // The member's Lease names this store, so no other has had a newer list.
  bool store_trusted = false;
  // The source has had its time to answer.
  bool patience_over = false;
};

constexpr controller::Mode mode_for(const Standing& now) {
  if (!now.leading || now.karmada_agent_live || !now.overrides_ready) return controller::Mode::idle;
  if (now.source_current && now.store_named && now.rules_ready) return controller::Mode::online;
  return now.store_trusted && now.patience_over ? controller::Mode::offline : controller::Mode::idle;
}

}  // namespace agent
