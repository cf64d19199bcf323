#pragma once

#include <optional>
#include <string>

#include "kube/request.hpp"

// Telling an API server's answers from those of a proxy, a load balancer or a captive portal in front of it.
namespace kube {

// The path is below /api/ or /apis/, where every success is a Kubernetes object.
bool is_api_path(std::string_view path);

// By a glance at a successful reply's body, which is not parsed.
bool looks_like_an_object(std::string_view body);

// A 404 that is no Status. The server sends one for what is not installed, and so does an ingress with no backend.
bool is_bare_404(const Reply& reply);

// What a request below /apis/ asks for, to be looked up in discovery.
struct GroupPath {
  std::string api_version;
  std::string plural;
  bool in_namespace = false;
  bool whole_collection = false;

  static std::optional<GroupPath> of(const Request& request);
  // Takes the version's APIResourceList. False for any other document.
  [[nodiscard]] bool ruled_out_by(const base::Json& list) const;
};

}  // namespace kube
