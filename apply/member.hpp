#pragma once

#include "base/error.hpp"
#include "interpret/interpreter.hpp"
#include "kube/client.hpp"
#include "kube/discovery.hpp"
#include "kube/errors.hpp"
#include "kube/scope.hpp"

namespace apply {

// The answer to a write.
struct Written {
  // Null if the object has changed, come or gone since it was read.
  base::Json object;
  std::vector<std::string> warnings;
};

// The cluster that is written to.
struct Member {
  kube::Client& client;
  kube::Discovery& discovery;
  interpret::Interpreter& interpreter;
  // The server checks each write and shows its result, but stores nothing.
  bool dry_run = false;
  // Warn or Strict for every manifest. With any other word it depends on the manifest.
  std::string_view field_validation;
  kube::Scope scope;

  struct Located {
    // Empty if the member does not serve the kind.
    std::optional<kube::Resource> resource;
    // With a namespace if, and only if, the kind has them.
    kube::ObjectKey key;
    // Why it is outside the scope, or empty.
    std::string outside;

    [[nodiscard]] bool is_readable() const { return resource && resource->readable && outside.empty(); }
  };
  // For an object whose API version is not known. Throws base::Error.
  [[nodiscard]] base::Task<Located> locate(kube::ObjectKey key) const;

  // Null if there is no such object. Throws base::Error.
  [[nodiscard]] base::Task<base::Json> read(const kube::Resource& resource, const kube::ObjectKey& key) const;
  // The following throw base::Error.
  [[nodiscard]] base::Task<Written> write(const kube::Resource& resource, kube::Request request) const;
  // Deletes just this version of the object.
  [[nodiscard]] base::Task<Written> remove(const kube::Resource& resource, const base::Json& live) const;
  // Takes Karmada's marks off it. An orphan keeps the name of its execution space, so that a later Work can adopt it.
  [[nodiscard]] base::Task<Written> detach(const kube::Resource& resource, base::Json live, bool as_orphan) const;

  [[nodiscard]] Member in_dry_run() const { return {client, discovery, interpreter, true, field_validation, scope}; }
};

// How often to read and judge an object again when someone else's write got in between.
inline constexpr int kTriesInARace = 5;

}  // namespace apply
