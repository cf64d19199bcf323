#include "tests/e2e/harness/sets.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "work/keys.hpp"

namespace e2e {
namespace {

Json create_or_replace(Server& hub, const Json& work) {
  const Json before = hub.get(work);
  if (!before.is_null() && !kube::is_terminating(before))
    return hub.patch(work, setting({"spec"}, base::at(work, {"spec"})));
  if (!before.is_null()) hub.erase(before);
  return hub.create(work);
}

}  // namespace

Json Sets::member_work(const Json& manifest) const {
  const std::string name =
      boost::to_lower_copy(fmt::format("{}-{}-{}", set, kube::kind_of(manifest), kube::name_of(manifest)));
  Json work = kube::new_object(work::kApiVersion, "Work", work_namespace, name);
  kube::set_label(work, work::kPermanentId, release::Digest::of(name).hex().substr(0, 32));
  kube::set_label(work, work::kMemberOf, set);
  base::ensure(work, {"metadata", "finalizers"}).emplace_array().emplace_back(work::kFinalizer);
  base::ensure(work, {"spec", "workload", "manifests"}).emplace_array().push_back(manifest);
  return work;
}

release::List Sets::write_members(std::string_view name, const std::vector<Json>& manifests) {
  release::List list{.site = cluster, .set = set, .name = std::string(name), .sequence = ++sequence_};
  for (const Json& manifest : manifests) {
    const Json written = create_or_replace(hub(), member_work(manifest));
    list.members.push_back({std::string(kube::name_of(written)), release::Digest::of(release::revision_of(written))});
  }
  std::ranges::sort(list.members, {}, &release::Member::work);
  return list;
}

void Sets::write_list(const release::List& list) {
  const std::string text = release::to_text(list);
  base::Object data;
  data[signer ? release::kEnvelopeKey : release::kListKey] =
      signer ? release::to_envelope(text, signer->sign(release::signed_bytes(text))) : text;
  create_or_replace(hub(), release::list_work(cluster, set, std::move(data)));
}

void Sets::prune(const release::List& list) {
  for (const Json& work : hub().list(work::kApiVersion, "Work", work_namespace)) {
    if (kube::label(work, work::kMemberOf) == set &&
        std::ranges::count(list.members, kube::name_of(work), &release::Member::work) == 0)
      hub().remove(work);
  }
}

release::List Sets::publish(std::string_view name, const std::vector<Json>& manifests,
                            std::optional<base::Duration> trial) {
  release::List list = write_members(name, manifests);
  list.trial = trial;
  write_list(list);
  prune(list);
  return list;
}

void Sets::wipe_hub() {
  hub_link.cut();
  for (const Json& work : hub().list(work::kApiVersion, "Work", work_namespace)) hub().erase(work);
  hub_link.mend();
}

release::Report Sets::await_state(std::string_view state) {
  Json work;
  try {
    eventually(fmt::format("the set is {}", state), [&] {
      work = hub().get(release::list_work(cluster, set, {}));
      const auto report = release::report_in(base::at(work, {"status"}));
      return report && report->state_name() == state &&
             base::at(kube::condition(work, "Ready"), {"observedGeneration"}) ==
                 base::at(work, {"metadata", "generation"});
    });
  } catch (const base::Error& error) {
    base::fail("{}: {}", error.what(), base::to_json(base::at(work, {"status"})));
  }
  return release::report_in(base::at(work, {"status"})).value();
}

Json Sets::hook(Json manifest, std::string_view occasions, int weight) {
  kube::set_annotation(manifest, "helm.sh/hook", occasions);
  kube::set_annotation(manifest, "helm.sh/hook-weight", std::to_string(weight));
  if (kube::kind_of(manifest) == "Job") kube::set_annotation(manifest, work::kRecreate, "true");
  return manifest;
}

}  // namespace e2e
