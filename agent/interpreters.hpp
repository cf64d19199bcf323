#pragma once

#include "config/settings.hpp"
#include "interpret/hub_rules.hpp"
#include "interpret/interpreter.hpp"
#include "policy/folder.hpp"
#include "store/store.hpp"

namespace agent {

// Throws base::Error.
base::Json customizations_in(const policy::FolderRead& folder);

// Gives the interpreter the hub's rules and those of the `customizations` folder. The last good ones of each are
// stored, so that they outlast a restart. It starts with those.
class InterpreterFeed {
 public:
  InterpreterFeed(const config::Settings& settings, store::Store& store, interpret::Interpreter& interpreter);

  struct Listeners {
    // The interpreter has other rules now.
    std::function<void()> changed;
    // usable() or hub_listed() may have changed.
    std::function<void()> progressed;
  };
  // Follows the folder from now on.
  void start(Listeners listeners);
  // Lists the hub's rules afresh, and follows them from then on.
  void follow_hub(kube::Client& hub);
  // In place of those two, for a command. What cannot be read stays as it was stored. `hub` may be null.
  base::Task<> read_once(kube::Client* hub);
  // Stores the rules anew, after the store has lost its content.
  void store_again();
  // After the store has been filled from the member's record.
  void recall_hub_rules();

  // Until then an update could overwrite a field that some rule retains.
  [[nodiscard]] bool usable() const;
  // Whether the hub's rules have been listed since the last follow_hub().
  [[nodiscard]] bool hub_listed() const { return hub_listed_; }

 private:
  [[nodiscard]] bool takes_hub_rules() const { return settings_.directory.empty() && settings_.trusts_hub(); }
  void take(base::Json& part, const base::Json& rules);

  const config::Settings& settings_;
  store::Store& store_;
  interpret::Interpreter& interpreter_;
  Listeners listeners_{.changed = [] {}, .progressed = [] {}};
  interpret::Configuration configuration_;
  std::optional<interpret::HubRules> hub_rules_;
  bool hub_listed_ = false;
  bool folder_judged_ = false;
  base::Event listed_;
};

}  // namespace agent
