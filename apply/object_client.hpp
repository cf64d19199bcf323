#pragma once

#include "apply/manifest.hpp"
#include "apply/member.hpp"

namespace apply {

// The requests that write one manifest's object. Each throws Rejected.
class ObjectClient {
 public:
  ObjectClient(const Member& member, const kube::Resource& resource, const Manifest& manifest);
  [[nodiscard]] ObjectClient in_dry_run() const { return {member_.in_dry_run(), resource_, manifest_}; }
  [[nodiscard]] bool is_dry_run() const { return member_.dry_run; }

  [[nodiscard]] kube::Task<Written> create(const kube::Json& object) const;
  [[nodiscard]] kube::Task<Written> replace(const kube::Json& object) const;
  // Forced. `exists` says whether the object does.
  [[nodiscard]] kube::Task<Written> apply(kube::Json object, bool exists) const;
  // After a replacement of an object that is otherwise applied, so that a later apply withdraws its fields.
  [[nodiscard]] kube::Task<Written> pass_fields_to_apply(const kube::Json& live) const;

  // What admission would make of the manifest as a new object. Null if the server does not say.
  [[nodiscard]] kube::Task<kube::Json> as_if_created() const;
  // Throws unless the manifest could be created but for the objects that are in its way.
  [[nodiscard]] kube::Task<> require_valid() const;

 private:
  [[nodiscard]] std::string query() const;
  [[nodiscard]] kube::Task<Written> send_apply(const kube::Json& object) const;

  Member member_;
  const kube::Resource& resource_;
  const Manifest& manifest_;
  bool strict_;
};

}  // namespace apply
