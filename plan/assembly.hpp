#pragma once

#include "plan/revision.hpp"
#include "release/list.hpp"

// From a list and its members' manifests to a release that knows its waves.
namespace plan {

class Assembly {
 public:
  explicit Assembly(const release::List& list);

  // For the list's member at this index.
  void add(std::size_t index, const Revision& revision);
  // Members that were not added are in the main wave.
  [[nodiscard]] release::Release finish() &&;

 private:
  struct HookOrder {
    int weight;
    bool completes;
    std::string name;
    std::size_t index;

    auto operator<=>(const HookOrder&) const = default;
  };

  release::Release release_;
  std::vector<HookOrder> hooks_;
};

// Whether Helm would run the manifest at an installation or an upgrade.
bool is_hook(const base::Json& manifest);
// Makes a hook's Job or Pod that of this run, so that an earlier release's is recreated.
void mark_run(apply::Manifest& hook, std::uint64_t run);

}  // namespace plan
