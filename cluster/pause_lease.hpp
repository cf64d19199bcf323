#pragma once

#include <optional>
#include <vector>

#include "kube/client.hpp"

// Pauses are kept in a Lease in the member, so that they outlive a node and need no right that an agent lacks.
namespace cluster {

inline constexpr std::size_t kLongestPauseReason = 500;

struct Pause {
  // Empty: all Works.
  std::string work;
  std::string reason;
  std::optional<base::WallTime> since;
  std::optional<base::WallTime> until;

  [[nodiscard]] bool covers(std::string_view name) const { return work.empty() || work == name; }
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] base::Json to_json() const;
  bool operator==(const Pause&) const = default;
};

// `noticed`: the agent begins no write against the pauses, but one from before is still under way.
enum class Confirmation : std::uint8_t { none, noticed, holding };

struct PauseLease {
  PauseLease(std::string_view cluster, std::string lease_namespace);

  // Null if there is none. Throws base::Error.
  [[nodiscard]] base::Task<base::Json> read(kube::Client& member) const;
  // Gives the Lease as it then is, or null if another write came first. Throws base::Error.
  [[nodiscard]] base::Task<base::Json> write(kube::Client& member, base::Json lease, std::vector<Pause> pauses) const;
  // Tells the command that wrote it how far the agent has come.
  [[nodiscard]] base::Task<kube::Reply> confirm(kube::Client& member, base::Json lease, Confirmation state) const;
  [[nodiscard]] std::string path(bool with_name = true) const { return kube::lease_path(ns, with_name ? name : ""); }

  std::string ns;
  std::string name;
};

// Those that have not ended. A list that cannot be read pauses everything, since it may have meant that.
std::vector<Pause> pauses_in(const base::Json& lease, base::WallTime now);
Confirmation confirmation_in(const base::Json& lease);

}  // namespace cluster
