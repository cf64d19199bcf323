// Random changes and faults, after which the member must equal a simple model: each object that a Work lists exists
// with the listed value, that Work's id and what admission gave it, nothing else is left, and no stranger's object has
// changed. Meanwhile, a hot fix stands for as long as it is paused.
#include <random>
#include <thread>

#include "base/json_patch.hpp"
#include "cluster/pause_lease.hpp"
#include "tests/e2e/harness/admission.hpp"
#include "tests/e2e/harness/options.hpp"
#include "tests/e2e/harness/site.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

// An object's name begins with the resource that it is.
struct RandomKind {
  std::string_view resource;
  std::string_view type;
  std::string_view body;
  // Where its value is, and what admission adds when it is created.
  std::string_view value;
  std::string_view admitted_at;
  std::string_view admitted;
};

constexpr auto kRandomKinds = std::to_array<RandomKind>({
    {"configmaps", "apiVersion: v1, kind: ConfigMap", "", "/data/value", "/data/site", "north"},
    {"services", "apiVersion: v1, kind: Service", "spec: {ports: [{port: 80}]}", "/spec/selector/value",
     "/spec/ports/0/appProtocol", "http"},
    {"persistentvolumeclaims", "apiVersion: v1, kind: PersistentVolumeClaim",
     "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}", "/metadata/labels/value",
     "/spec/storageClassName", "local"},
    {"deployments", "apiVersion: apps/v1, kind: Deployment",
     "spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, "
     "image: a}]}}}",
     "/spec/template/metadata/labels/value", "/spec/template/spec/containers/1", "{name: mesh, image: mesh}"},
});

const RandomKind& kind_named(std::string_view name) {
  const auto* found =
      std::ranges::find_if(kRandomKinds, [&](const RandomKind& each) { return name.starts_with(each.resource); });
  return found != kRandomKinds.end() ? *found : kRandomKinds.front();
}

Json value_at(const Json& object, std::string_view pointer) {
  const Json* value = base::find_at(object, base::parse_pointer(pointer).value());
  return value != nullptr ? *value : Json();
}

Json admit_at_random(const Json& request) {
  const RandomKind& kind = kind_named(base::text(request, {"name"}));
  if (!is_creation(request)) return allow();
  return allow(support::yaml(fmt::format("[{{op: add, path: {}, value: {}}}]", kind.admitted_at, kind.admitted)));
}

class Random : public Site {
 protected:
  static constexpr std::size_t kMostWorks = 16;
  static constexpr std::size_t kObjectNames = 80;
  static constexpr unsigned kStepsBetweenChecks = 2500;
  static constexpr auto kPace = 20ms;

  struct Action {
    const char* name;
    double weight;
    void (Random::*take)();
    unsigned taken = 0;
  };

  struct ModelWork {
    Json sent;
    // Values by the object's name. No two Works list one name, except a stranger's.
    std::map<std::string, std::string> objects;
    bool intrudes = false;
    // Its manifests depend on an object that comes and goes, and may be on trial.
    bool is_gated = false;
  };

  void SetUp() override {
    base::ensure(settings, {"leaderElection"}) = {
        {"enabled", true}, {"leaseDuration", "3s"}, {"renewDeadline", "2s"}, {"retryPeriod", "200ms"}};
    for (const char* name : {"stranger-0", "stranger-1", "stranger-2"})
      strangers_[name] = member().create(config_map(name, "theirs"));
    webhook_.emplace(ns, std::vector<std::string>{"configmaps", "services", "persistentvolumeclaims", "deployments"},
                     admit_at_random);
    restart_ended_agents();
    for (Agent* agent : nodes_) await_ready(*agent);
  }

  void play(unsigned steps) {
    std::vector<Action> actions{{"add", 18, &Random::add_work},
                                {"intrude", 2, &Random::add_intruder},
                                {"change", 35, &Random::change_work},
                                {"delete", 16, &Random::delete_work},
                                {"edit", 16, &Random::edit_object},
                                {"remove", 8, &Random::remove_object},
                                {"cut hub", 0.8, &Random::cut_hub},
                                {"cut member", 0.6, &Random::cut_member},
                                {"freeze hub", 0.4, &Random::freeze_hub},
                                {"kill", 0.8, &Random::kill_agent},
                                {"hand over", 0.8, &Random::hand_over},
                                {"cut fetch", 1, &Random::cut_a_fetch},
                                {"cut list", 0.8, &Random::cut_a_list},
                                {"pause", 1.5, &Random::pause_work},
                                {"annotate", 1.5, &Random::pause_by_annotation},
                                {"resume", 2, &Random::resume_all},
                                {"gate", 2, &Random::move_gate},
                                {"window", 0.6, &Random::move_window}};
    std::vector<double> weights(actions.size());
    std::ranges::transform(actions, weights.begin(), &Action::weight);
    std::discrete_distribution<std::size_t> choose(weights.begin(), weights.end());

    for (step_ = 1; step_ <= steps; ++step_) {
      spare_leader_ = steps > kStepsBetweenChecks && step_ > steps / 2;
      Action& action = actions[choose(dice_)];
      (this->*action.take)();
      ++action.taken;
      if (step_ >= mend_at_) mend_links();
      if (step_ % 10 == 0) release_claims();
      restart_ended_agents();
      std::this_thread::sleep_for(kPace);
      if (step_ % std::max(steps / 20, 200U) == 0) print_memory();
      if (step_ % kStepsBetweenChecks == 0 || step_ == steps) ASSERT_NO_FATAL_FAILURE(check());
    }
    for (const Action& action : actions) fmt::print("{} {}; ", action.name, action.taken);
    fmt::print("objects left by a change of leader {}\n", lingered_);
  }

 private:
  std::size_t below(std::size_t limit) { return dice_() % limit; }
  std::string any_object() {
    const std::size_t number = below(kObjectNames);
    return fmt::format("{}-{}", kRandomKinds.at(number % kRandomKinds.size()).resource, number);
  }

  [[nodiscard]] Json object_named(std::string_view name, std::string_view value = "") const {
    const RandomKind& kind = kind_named(name);
    Json made =
        support::yaml(fmt::format("{{{}, metadata: {{name: {}, namespace: {}}}, {}}}", kind.type, name, ns, kind.body));
    base::set_at(made, base::parse_pointer(kind.value).value(), Json(value));
    return made;
  }

  // In place of the controller that lets go of a claim which no Pod uses.
  void release_claims() {
    for (const Json& claim : member().list("v1", "PersistentVolumeClaim", ns)) {
      if (kube::is_terminating(claim)) patch_if_there(claim, setting({"metadata", "finalizers"}, nullptr));
    }
  }

  static void patch_if_there(const Json& object, const Json& change) {
    const kube::Reply reply =
        base::run(member().client().merge_patch(member().path_of(object) + kAsAdministrator, change));
    if (!reply.not_found()) reply.require_ok();
  }

  static bool is_ready_at_once(const std::pair<const std::string, std::string>& object) {
    return object.first.starts_with("configmaps") || object.first.starts_with("services");
  }

  void set_gate(bool open) {
    const Json gate = kube::new_object("v1", "Secret", ns, "gate");
    if (member().has(gate) && !open) member().remove(gate);
    if (!member().has(gate) && open) member().create(gate);
  }

  void move_gate() { set_gate(below(3) != 0); }

  std::vector<Json> manifests(const ModelWork& work) {
    std::vector<Json> all;
    all.reserve(work.objects.size());
    for (const auto& [name, value] : work.objects) {
      Json& made = all.emplace_back(object_named(name, value));
      if (work.is_gated) kube::set_annotation(made, work::kDependsOn, "Secret/gate");
      // No controller makes a Deployment or a claim ready here, so those Works have no trial.
      if (work.is_gated && std::ranges::all_of(work.objects, is_ready_at_once))
        kube::set_annotation(made, work::kRollbackAfter, "15s");
    }
    return all;
  }

  void list_free_object(ModelWork& work) {
    std::string name = any_object();
    const auto lists_it = [&](const ModelWork& other) { return other.objects.contains(name); };
    while (std::ranges::any_of(works_, lists_it)) name = any_object();
    work.objects[name] = std::to_string(step_);
  }

  void send(ModelWork work) {
    if (works_.size() == kMostWorks) delete_work();
    work.sent = put_work(fmt::format("work-{}", step_), manifests(work));
    works_.push_back(std::move(work));
  }

  void add_work() {
    ModelWork work{.is_gated = below(3) == 0};
    for (auto count = 1 + below(3); count > 0; --count) list_free_object(work);
    send(std::move(work));
  }

  void add_intruder() {
    send({.objects = {{fmt::format("stranger-{}", below(strangers_.size())), "ours"}}, .intrudes = true});
  }

  // A new leader has another store, and learns what a Work used to list only from the Work's status. An object that is
  // dropped before it got there may be left behind, which the rules for deleting prefer to a guess.
  void note_drop(const ModelWork& work, const std::string& name, bool still_in_spec) {
    const Json live = member().get(object_named(name));
    const Json now = hub().get(work.sent);
    const bool reported = std::ranges::any_of(base::items(now, {"status", "manifestStatuses"}), [&](const Json& entry) {
      return base::text(entry, {"identifier", "name"}) == name;
    });
    if (kube::label(live, work::kPermanentId) == kube::label(now, work::kPermanentId) && (still_in_spec || reported)) {
      may_linger_.erase(name);
    } else if (!still_in_spec || !live.is_null()) {
      may_linger_.insert(name);
    }
  }

  void change_work() {
    if (works_.empty()) return;
    ModelWork& work = works_[below(works_.size())];
    const auto object = std::next(work.objects.begin(), static_cast<int>(below(work.objects.size())));
    const auto how = work.intrudes ? 0 : below(4);
    if (how == 2 && work.objects.size() > 1) {
      note_drop(work, object->first, false);
      work.objects.erase(object);
    } else if (how == 3 && work.objects.size() < 4) {
      list_free_object(work);
    } else {
      object->second = std::to_string(step_);
    }
    revise(work.sent, manifests(work));
  }

  void delete_work() {
    if (works_.empty()) return;
    const auto work = works_.begin() + static_cast<int>(below(works_.size()));
    for (const auto& [name, value] : work->objects) note_drop(*work, name, true);
    hub().remove(work->sent);
    works_.erase(work);
  }

  void edit_object() {
    const std::string name = any_object();
    Json edit;
    base::set_at(edit, base::parse_pointer(kind_named(name).value).value(), "edited");
    if (!hot_fixed_.contains(name)) patch_if_there(object_named(name), edit);
  }
  void remove_object() {
    if (const std::string name = any_object(); !hot_fixed_.contains(name)) member().remove(object_named(name));
  }

  // A hot fix in the very write that pauses its Work. It must stand until the annotation is taken off.
  void pause_by_annotation() {
    const std::string name = any_object();
    const Json live = member().get(object_named(name));
    if (live.is_null() || kube::is_terminating(live)) return;
    Json edit = annotated({}, work::kPaused, "hot fix");
    base::set_at(edit, base::parse_pointer(kind_named(name).value).value(), "hot-fix");
    patch_if_there(live, edit);
    const Json fixed = member().get(live);
    if (!kube::annotation(fixed, work::kPaused).empty() && !kube::is_terminating(fixed)) hot_fixed_.insert(name);
  }
  // Written as the command writes it, which would wait for an agent that may be down.
  void set_pauses(const std::vector<cluster::Pause>& pauses) {
    const cluster::PauseLease place(cluster, "karmada-system");
    while (base::run(place.write(member().client(), base::run(place.read(member().client())), pauses)).is_null()) {
    }
  }
  void pause_work() {
    const bool of_all = works_.empty() || below(4) == 0;
    set_pauses({{.work = of_all ? "" : std::string(kube::name_of(works_[below(works_.size())].sent)),
                 .until = base::wall_now() + std::chrono::milliseconds(below(2000))}});
  }
  void resume_all() {
    set_pauses({});
    for (const auto& name : std::exchange(hot_fixed_, {})) {
      EXPECT_EQ(value_at(member().get(object_named(name)), kind_named(name).value), "hot-fix")
          << name << " at step " << step_;
      patch_if_there(object_named(name), setting({"metadata", "annotations", work::kPaused}, nullptr));
    }
  }
  // An agent reads its windows at start.
  void set_window(bool open) {
    if (std::exchange(window_open_, open) == open) return;
    base::ensure(settings, {"changeWindows"}) = open ? Json(base::Array()) : window_opening_in(6h);
    for (Agent* agent : nodes_) agent->kill();
  }
  void move_window() { set_window(spare_leader_ || !window_open_); }

  void break_link(Relay& link, void (Relay::*how)()) {
    (link.*how)();
    mend_at_ = step_ + 1 + below(30);
  }
  void cut_hub() { break_link(hub_link, &Relay::cut); }
  void cut_member() { break_link(member_link, &Relay::cut); }
  void freeze_hub() { break_link(hub_link, &Relay::freeze); }
  void cut_a_fetch() {
    if (works_.empty()) return;
    const ModelWork& work = works_[below(works_.size())];
    auto bulky = manifests(work);
    kube::set_annotation(bulky.front(), "example.com/bulk", std::string(40'000, static_cast<char>('a' + below(26))));
    hub_link.cut_after(10'000 + below(20'000));
    revise(work.sent, bulky);
  }
  // A new leader's first list follows its handshake and registration, which take some kilobytes.
  void cut_a_list() {
    hand_over();
    hub_link.cut_after(8'000 + below(16'000));
  }
  void mend_links() {
    hub_link.mend();
    member_link.mend();
  }

  // In the second half of a long run the leader is spared, so that one process's memory can be followed.
  void kill_agent() {
    Agent* victim = nodes_.at(below(nodes_.size()));
    if (!spare_leader_ || !victim->leads()) victim->kill();
  }
  void hand_over() {
    for (Agent* agent : nodes_) {
      if (spare_leader_ || !agent->leads()) continue;
      EXPECT_EQ(agent->stop(), 0);
      return;
    }
  }

  void restart_ended_agents() {
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (nodes_[node] != nullptr && nodes_[node]->running()) continue;
      nodes_[node] = &launch_agent({"--state-directory", scratch.path() / fmt::format("node-{}", node)});
      started_at_[node] = step_;
    }
  }

  void print_memory() {
    fmt::print("step {:>6}", step_);
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      fmt::print(" | {:>7} {:5.1f} MiB, running since step {:<6}", nodes_[node]->leads() ? "leader" : "standby",
                 nodes_[node]->resident_mib(), started_at_[node]);
    }
    fmt::print("\n");
    std::fflush(stdout);
  }

  std::vector<std::string> differences() {
    std::vector<std::string> found;
    std::map<std::string, Json, std::less<>> live;
    release_claims();
    for (const RandomKind& kind : kRandomKinds) {
      const Json sample = object_named(kind.resource);
      for (Json& object : member().list(kube::api_version_of(sample), kube::kind_of(sample), ns))
        live.emplace(kube::name_of(object), object);
    }
    for (const auto& [name, original] : strangers_) {
      if (kube::version_of(live[name]) != kube::version_of(original)) found.push_back(name + " was touched");
      live.erase(name);
    }
    if (hub().list(work::kApiVersion, "Work", work_namespace).size() != works_.size())
      found.emplace_back("a deletion is stuck");
    for (const ModelWork& work : works_) {
      const Json now = hub().get(work.sent);
      if (!is_judged(now, work.intrudes ? "False" : "True")) {
        found.push_back(fmt::format("{} has {}", kube::name_of(now), base::to_json(kube::condition(now, "Applied"))));
      }
      if (work.intrudes) continue;
      for (const auto& [name, value] : work.objects) {
        const RandomKind& kind = kind_named(name);
        if (value_at(live[name], kind.value) != Json(value) || value_at(live[name], kind.admitted_at).is_null() ||
            kube::is_terminating(live[name]) ||
            kube::label(live[name], work::kPermanentId) != kube::label(now, work::kPermanentId)) {
          found.push_back(fmt::format("{} of {} is {}", name, kube::name_of(now), base::to_json(live[name])));
        }
        live.erase(name);
      }
    }
    leftovers_.clear();
    for (const auto& [name, object] : live) {
      leftovers_.push_back(object);
      if (!may_linger_.contains(name))
        found.push_back(fmt::format("{} was left by {}", name, kube::annotation(object, work::kWorkName)));
    }
    return found;
  }

  void check() {
    mend_links();
    resume_all();
    set_window(true);
    set_gate(true);
    // Retries back off for up to 30 s, and one can be waiting behind another.
    const auto deadline = base::Clock::now() + 90s;
    std::vector<std::string> found;
    while (!(found = differences()).empty() && base::Clock::now() < deadline) {
      restart_ended_agents();
      std::this_thread::sleep_for(200ms);
    }
    ASSERT_EQ(found.size(), 0) << "after step " << step_ << " of seed " << options().seed << ":\n"
                               << fmt::format("{}", fmt::join(found, "\n"));
    for (const Json& object : leftovers_) member().remove(object);
    lingered_ += leftovers_.size();
    may_linger_.clear();
  }

  std::optional<AdmissionWebhook> webhook_;
  std::mt19937 dice_{options().seed};
  unsigned step_ = 0;
  std::size_t mend_at_ = 0;
  bool spare_leader_ = false;
  bool window_open_ = true;
  std::set<std::string> hot_fixed_;
  std::array<Agent*, 2> nodes_{};
  std::array<unsigned, 2> started_at_{};
  std::vector<ModelWork> works_;
  std::map<std::string, Json> strangers_;
  std::set<std::string> may_linger_;
  std::vector<Json> leftovers_;
  std::size_t lingered_ = 0;
};

TEST_F(Random, TheMemberEndsUpEqualToTheModel) { play(options().steps); }

}  // namespace
}  // namespace e2e
