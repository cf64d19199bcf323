#include "apply/object_client.hpp"

#include "apply/managed_fields.hpp"
#include "apply/refusal.hpp"
#include "apply/remarks.hpp"
#include "work/keys.hpp"

namespace apply {
namespace {

using base::Json;
using base::Task;

// A name of this length, plus its suffix, is short enough for every kind.
constexpr std::size_t kLongestStandInName = 40;

// A hub's own server has validated a template, and may be newer than the member. Nobody has validated anything else.
bool is_strict(std::string_view setting, const Json& manifest) {
  if (setting == "Warn" || setting == "Strict") return setting == "Strict";
  return kube::annotation(manifest, work::kTemplateUid).empty();
}

}  // namespace

ObjectClient::ObjectClient(const Member& member, const kube::Resource& resource, const Manifest& manifest)
    : member_(member),
      resource_(resource),
      manifest_(manifest),
      strict_(is_strict(member.field_validation, manifest.object)) {}

Task<Written> ObjectClient::send(std::string_view method, const Json& body, std::string_view media) const {
  const std::string path =
      resource_.path(manifest_.key.ns, method == "POST" ? "" : manifest_.key.name) +
      fmt::format("?fieldManager={}&fieldValidation={}{}", kFieldManager, strict_ ? "Strict" : "Warn",
                  media == kube::media::kApplyPatch ? "&force=true" : "");
  return member_.write(resource_, {.method = method, .path = path, .body = base::to_json(body), .content_type = media});
}

Task<Written> ObjectClient::apply(Json object, bool exists) const {
  // No object has this version, so the apply conflicts if somebody has created one since it was read.
  if (!exists) base::ensure(object, {"metadata", "resourceVersion"}) = "1";
  try {
    co_return co_await send("PATCH", object, kube::media::kApplyPatch);
  } catch (const base::Error& error) {
    if (strict_ || !kube::is_undeclared_field(error)) throw;
  }
  // An apply names one unknown field and stops. Any other write names them all.
  std::vector<std::string> warnings;
  Json whole = object;
  if (!exists) base::erase(whole, {"metadata", "resourceVersion"});
  const ObjectClient rehearsal = in_dry_run();
  try {
    auto write = exists ? rehearsal.replace(whole) : rehearsal.create(whole);
    Written answer = co_await std::move(write);
    if (answer.object.is_null()) co_return answer;
    warnings = std::move(answer.warnings);
  } catch (const base::Error& error) {
    if (!kube::is_refusal(error)) throw;
    warnings = error.cause()->warnings;
  }
  std::erase_if(warnings, [&](const std::string& warning) {
    const auto field = unknown_fields({warning});
    return field.empty() || !erase_field(object, field.front());
  });
  Written written = co_await send("PATCH", object, kube::media::kApplyPatch);
  written.warnings.insert(written.warnings.end(), warnings.begin(), warnings.end());
  co_return written;
}

Task<Written> ObjectClient::pass_fields_to_apply(const Json& live) const {
  Json patch;
  base::ensure(patch, {"metadata", "resourceVersion"}) = kube::version_of(live);
  base::ensure(patch, {"metadata", "managedFields"}) = with_updates_as_apply(live);
  return send("PATCH", patch, kube::media::kMergePatch);
}

Task<Json> ObjectClient::as_if_created() const {
  // Under its own name the server would only say that it exists.
  Json stand_in = manifest_.object;
  base::ensure(stand_in, {"metadata", "name"}) = manifest_.key.name.substr(0, kLongestStandInName) + "x-dry-run";
  const ObjectClient rehearsal = in_dry_run();
  try {
    Written answer = co_await rehearsal.create(stand_in);
    co_return std::move(answer.object);
  } catch (const base::Error& error) {
    if (!kube::is_refusal(error)) throw;
  }
  co_return nullptr;
}

Task<> ObjectClient::require_valid() const {
  const ObjectClient rehearsal = in_dry_run();
  // A server finds that the name is taken, and asks quotas and validating webhooks, only after its own validation. But
  // it allocates ports and addresses before.
  for (const Json& object : {manifest_.object, without_allocations(manifest_.object)}) {
    try {
      co_await rehearsal.create(object);
      co_return;
    } catch (const base::Error& error) {
      if (!kube::is_refusal(error) || !is_contention(error.what())) throw;
      if (object == without_allocations(object)) co_return;
    }
  }
}

}  // namespace apply
