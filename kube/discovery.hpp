#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/client.hpp"

namespace kube {

struct Resource {
  std::string api_version;
  std::string kind;
  std::string plural;
  bool namespaced = false;
  bool readable = true;
  bool watchable = true;
  bool writable = true;
  // Its objects can be listed and deleted, so they go with their Namespace.
  bool deletable = true;
  // It has the subresource `status`, so a controller is expected to report on its objects.
  bool has_status = false;

  // The namespace is ignored for a cluster-scoped kind.
  [[nodiscard]] std::string path(std::string_view ns = {}, std::string_view name = {}) const {
    return api_path(api_version, plural, namespaced ? ns : std::string_view(), name);
  }
};

// Which kinds a server has. It asks for one API version at a time, so that a broken one harms no other.
class Discovery {
 public:
  explicit Discovery(Client& client) : client_(client) {}

  // Empty if the server does not serve the kind. Throws Error if that cannot be told.
  base::Task<std::optional<Resource>> resolve(std::string api_version, std::string kind);
  // The same in whichever version is served.
  base::Task<std::optional<Resource>> resolve_in_group(std::string group, std::string kind);
  // After a sign that kinds of this group have come or gone. What was known still serves while the server cannot say.
  void forget(std::string_view group);

 private:
  struct Served {
    std::vector<Resource> resources;
    std::optional<base::Clock::time_point> asked_at;
    bool asking = false;
    bool absent = false;
    // The resources may be out of date, and serve only if the server cannot be asked.
    bool doubted = false;
    std::optional<base::Error> failure;
    base::Signal answered;
  };
  base::Task<> ask(const std::string& api_version, Served& served);

  Client& client_;
  std::map<std::string, Served> versions_;
};

// The API versions in an APIVersions or an APIGroupList. Those of one group are in order of preference.
std::vector<std::string> versions_in(const base::Json& index);
// The resources in an APIResourceList, without subresources. Of one kind's, that which can be written comes first.
std::vector<Resource> resources_in(const base::Json& list);

}  // namespace kube
