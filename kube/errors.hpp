#pragma once

#include "base/error.hpp"

// What a failed request means.
namespace kube {

// A server-side apply holds a field that the schema lacks, which a server answers with a 500.
inline bool is_undeclared_field(const base::Error& error) {
  return error.cause() != nullptr &&
         base::text(error.cause()->status, {"message"}).find("field not declared in schema") != std::string_view::npos;
}

// No answer, or one that says nothing against the request: it may well work at the next try.
inline bool is_transient(const base::Error& error) {
  const auto* cause = error.cause();
  if (cause == nullptr || is_undeclared_field(error)) return false;
  return cause->status.is_null() || cause->code == 401 || cause->code == 429 || cause->code >= 500;
}

// The server or its admission has said no to this very request.
inline bool is_refusal(const base::Error& error) { return error.cause() != nullptr && !is_transient(error); }

inline bool is_invalid(const base::Error& error) { return is_refusal(error) && error.cause()->code == 422; }

// The namespace that does not exist, if that is the cause.
inline std::string_view missing_namespace(const base::Error& error) {
  if (!is_refusal(error) || error.cause()->code != 404) return {};
  const base::Json& details = base::at(error.cause()->status, {"details"});
  return base::text(details, {"kind"}) == "namespaces" ? base::text(details, {"name"}) : "";
}

}  // namespace kube
