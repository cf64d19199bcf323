#pragma once

#include <functional>
#include <optional>
#include <string>

#include "hub/rollout.hpp"
#include "release/list.hpp"

// A site's list as the hub has it, and what follows from that. Nothing here makes a request.
namespace hub {

// What the history keeps of a release, besides its name and how it ended.
struct Provenance {
  base::WallTime time;
  std::string user;
  std::string message;
};

struct Listing {
  // Empty if there is none, or if it is unreadable.
  std::optional<release::List> list;
  bool is_signed = false;
  // The Work is still as `publish` made it.
  bool is_intact = false;
  // The site's last word, which may be about an earlier list.
  std::optional<release::Report> report;
  bool report_is_current = false;
  // Such an agent applies each member on its own, so the members have to be asked.
  bool agent_ignores_lists = false;
  // Newest first. The newest entry has no state, since that is the verdict.
  base::Array history;

  // Of a list's whole Work, or of null.
  static Listing of(const base::Json& work);

  [[nodiscard]] bool names(std::string_view work) const;
  // How the present list fares at its site.
  [[nodiscard]] release::Report verdict() const;
  // Whether this list asks for the same, so that it need not be written again.
  [[nodiscard]] bool serves_for(const release::List& wanted, bool signs) const;
  // A signed sequence is the clock's alone: the hub could otherwise have one signed that no later list can pass.
  [[nodiscard]] std::int64_t next_sequence(base::WallTime now, bool signs) const;
  // The Work that is to replace this one. `signature` is empty for an unsigned list.
  [[nodiscard]] base::Json successor(const release::List& wanted, std::string_view signature,
                                     const Provenance& provenance) const;
};

base::Array with_newest_state(base::Array history, std::string_view state);

// For a site whose agent ignores lists: the state and cause of the member that fares worst.
release::Report judge_by_members(const release::List& list,
                                 const std::function<Rollout(const release::Member&)>& rollout);

}  // namespace hub
