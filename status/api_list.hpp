#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "kube/client.hpp"

namespace status {

// The resources of each API version as `[{name, kind}]`. Empty for a version that is announced but does not answer.
using ServedVersions = std::map<std::string, std::optional<base::Array>>;

// What an APIGroupDiscoveryList says.
ServedVersions versions_in_aggregate(const base::Json& list);

// Every kind that the member serves. While nothing changes, a refresh is two requests with empty answers.
class ApiList {
 public:
  base::Task<> refresh(kube::Client& member);

  // A Cluster's `status.apiEnablements`. What could not be read is taken from `reported`.
  [[nodiscard]] base::Array enablements(const base::Array& reported) const;
  [[nodiscard]] bool complete() const;

 private:
  struct Root {
    std::string_view path;
    std::string etag;
    ServedVersions versions;
    bool answered = false;
    // For a server without aggregated discovery.
    std::uint64_t index_hash = 0;
    base::Clock::time_point walk_due;
  };
  static base::Task<> read(kube::Client& member, Root& root);
  static base::Task<> walk(kube::Client& member, Root& root, base::Json index);

  std::array<Root, 2> roots_{{{.path = "/api"}, {.path = "/apis"}}};
};

}  // namespace status
