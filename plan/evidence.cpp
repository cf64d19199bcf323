#include "plan/evidence.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>

#include "apply/secrets.hpp"
#include "base/text.hpp"
#include "kube/object.hpp"
#include "status/readiness.hpp"

namespace plan {
namespace {

using base::Json;

// A shorter part of a Secret's value would match ordinary words.
constexpr std::size_t kShortestSecretPart = 8;
constexpr std::size_t kShortestSecretPartWithDigit = 5;

void collect_secret_names(const Json& value, std::set<std::string>& names) {
  for (const auto& item : base::items(value)) collect_secret_names(item, names);
  for (const auto& [key, field] : base::fields(value)) {
    const bool refers = key == "secret" || key == "secretRef" || key == "secretKeyRef";
    const auto name = key == "secretName" ? base::text(field) : base::text(field, {"name"});
    if ((refers || key == "secretName") && !name.empty()) names.emplace(name);
    collect_secret_names(field, names);
  }
}

// With this policy the kubelet may have put the end of the container's log into its termination message.
bool may_quote_logs(const Json& pod, std::string_view container) {
  const auto quotes = [&](const Json& each) {
    return base::text(each, {"name"}) == container &&
           base::text(each, {"terminationMessagePolicy"}) == "FallbackToLogsOnError";
  };
  return std::ranges::any_of(base::items(pod, {"spec", "containers"}), quotes) ||
         std::ranges::any_of(base::items(pod, {"spec", "initContainers"}), quotes);
}

Trouble trouble_of(std::string_view waiting_reason, bool has_ended) {
  if (waiting_reason == "CrashLoopBackOff") return Trouble::crash_loop;
  if (waiting_reason.empty() || waiting_reason == "ContainerCreating" || waiting_reason == "PodInitializing")
    return has_ended ? Trouble::crashed : Trouble::starting;
  if (waiting_reason.find("Image") != std::string_view::npos) return Trouble::no_image;
  return has_ended ? Trouble::crashed : Trouble::cannot_start;
}

Diagnosis diagnose_container(const Json& pod, const Json& container, bool runs_once) {
  const Json& ended_now = base::at(container, {"state", "terminated"});
  const bool is_done = runs_once && ended_now.is_object() && base::integer(ended_now, {"exitCode"}) == 0;
  if (is_done || base::flag(container, {"ready"})) return {};
  const Json& ended = ended_now.is_object() ? ended_now : base::at(container, {"lastState", "terminated"});
  const Json& waiting = base::at(container, {"state", "waiting"});
  const auto name = base::text(container, {"name"});
  const auto reason = base::text(waiting, {"reason"});

  Diagnosis found{.trouble = trouble_of(reason, ended.is_object())};
  std::vector<std::string> facts;
  if (!reason.empty()) facts.emplace_back(reason);
  if (base::at(container, {"state", "running"}).is_object()) facts.emplace_back("running, but not ready");
  if (ended.is_object()) {
    const auto why = base::text(ended, {"reason"});
    facts.push_back(fmt::format("exit code {}", base::integer(ended, {"exitCode"})));
    if (!why.empty()) facts.back() += fmt::format(" ({})", why);
    if (!may_quote_logs(pod, name)) found.message = base::text(ended, {"message"});
  }
  if (const auto restarts = base::integer(container, {"restartCount"}); restarts > 0)
    facts.push_back(fmt::format("{} restart{}", restarts, restarts == 1 ? "" : "s"));
  if (facts.empty()) facts.emplace_back("not ready");
  // The message of a back-off says only how long it lasts.
  if (const auto message = base::text(waiting, {"message"}); !message.empty() && found.trouble != Trouble::crash_loop)
    found.message = message;
  found.summary = fmt::format("container {}: {}", name, fmt::join(facts, ", "));
  return found;
}

Diagnosis diagnose_status(const Json& pod) {
  const Json& said = base::at(pod, {"status"});
  const auto quoting = [](Trouble trouble, std::string_view opening, const Json& holder) {
    const auto reason = base::text(holder, {"reason"});
    return Diagnosis{trouble, reason.empty() ? std::string(opening) : fmt::format("{} ({})", opening, reason),
                     std::string(base::text(holder, {"message"}))};
  };
  const auto phase = base::text(said, {"phase"});
  const Json& ready = kube::condition(pod, "Ready");
  if (phase == "Succeeded" || (phase != "Failed" && base::text(ready, {"status"}) == "True")) return {};
  if (phase == "Failed" && !base::text(said, {"reason"}).empty()) return quoting(Trouble::evicted, "failed", said);
  if (const Json& scheduled = kube::condition(pod, "PodScheduled"); base::text(scheduled, {"status"}) == "False")
    return quoting(Trouble::unscheduled, "not scheduled", scheduled);

  const auto policy = base::text(pod, {"spec", "restartPolicy"});
  Diagnosis worst;
  for (const std::string_view list : {"initContainerStatuses", "containerStatuses"}) {
    const bool runs_once = list.starts_with("init") || policy == "Never" || policy == "OnFailure";
    for (const auto& container : base::items(said, {list})) {
      if (Diagnosis found = diagnose_container(pod, container, runs_once); found.trouble > worst.trouble)
        worst = std::move(found);
    }
  }
  if (worst.trouble != Trouble::none) return worst;
  return quoting(Trouble::starting, phase == "Pending" ? "pending" : "not ready", ready);
}

}  // namespace

Diagnosis diagnose(const Json& pod) {
  Diagnosis found = diagnose_status(pod);
  if (!found.message.empty()) collect_secret_names(base::at(pod, {"spec"}), found.secrets);
  return found;
}

bool is_news(Trouble reported, Trouble found) {
  return found != reported && (reported != Trouble::crash_loop || found != Trouble::crashed);
}

void SecretValues::add(const Json& object) {
  if (kube::kind_of(object) != "Secret") return;
  for (const std::string_view map : {"data", "stringData"}) {
    for (const auto& field : base::fields(object, {map})) {
      const std::string written(base::text(field.value()));
      const std::string plain = map == "data" ? base::from_base64(written).value_or(written) : written;
      values_.push_back(field.value());
      values_.emplace_back(base::url_escape(plain));
      // A value may be a whole file or a URL, of which a program quotes one line, or only the password.
      for (const std::string& line : base::split(plain, '\n')) {
        if (line.size() >= kShortestSecretPart) values_.emplace_back(line);
        std::vector<std::string> words;
        boost::split(words, line, boost::is_any_of(" \t=:;,@&\"'"));
        for (const std::string& word : words) {
          const bool has_digit = word.find_first_of("0123456789") != std::string::npos;
          if (word.size() >= (has_digit ? kShortestSecretPartWithDigit : kShortestSecretPart))
            values_.emplace_back(word);
        }
      }
    }
  }
}

std::string SecretValues::removed_from(std::string text) const {
  // As one Secret, so that the longest value goes first and no other breaks it up.
  Json all = kube::new_object("v1", "Secret", "", "");
  base::ensure(all, {"data"}) = values_;
  return apply::redacted(std::move(text), all);
}

std::string evidence_text(std::string_view pod, const Diagnosis& diagnosis, const SecretValues& secrets) {
  std::string text = fmt::format("Pod {}: {}", pod, diagnosis.summary);
  // The cut comes last, or it could leave half of a Secret's value unrecognised.
  if (const auto message = boost::trim_copy(secrets.removed_from(diagnosis.message)); !message.empty())
    text += ": " + message;
  return base::shortened(base::printable(text), status::kMostEvidence);
}

}  // namespace plan
