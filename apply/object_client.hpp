#pragma once

#include "apply/manifest.hpp"
#include "apply/member.hpp"

namespace apply {

// The requests that write one manifest's object. Each throws base::Error.
class ObjectClient {
 public:
  ObjectClient(const Member& member, const kube::Resource& resource, const Manifest& manifest);
  [[nodiscard]] ObjectClient in_dry_run() const { return {member_.in_dry_run(), resource_, manifest_}; }
  [[nodiscard]] bool is_dry_run() const { return member_.dry_run; }

  [[nodiscard]] base::Task<Written> create(const base::Json& object) const { return send("POST", object); }
  [[nodiscard]] base::Task<Written> replace(const base::Json& object) const { return send("PUT", object); }
  // Forced. `exists` says whether the object does.
  [[nodiscard]] base::Task<Written> apply(base::Json object, bool exists) const;
  // After a replacement of an object that is otherwise applied, so that a later apply withdraws its fields.
  [[nodiscard]] base::Task<Written> pass_fields_to_apply(const base::Json& live) const;

  // What admission would make of the manifest as a new object. Null if the server does not say.
  [[nodiscard]] base::Task<base::Json> as_if_created() const;
  // Throws unless the manifest could be created but for the objects that are in its way.
  [[nodiscard]] base::Task<> require_valid() const;

 private:
  [[nodiscard]] base::Task<Written> send(std::string_view method, const base::Json& body,
                                         std::string_view media = kube::media::kJson) const;

  Member member_;
  const kube::Resource& resource_;
  const Manifest& manifest_;
  bool strict_;
};

}  // namespace apply
