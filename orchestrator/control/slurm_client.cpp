#include "control/slurm_client.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "support/text.h"

namespace culprit::control {
namespace {

vm::Output run_slurm_program(std::vector<std::string> arguments, const std::string& input = {}) {
  // A user's defaults could hide jobs, ask questions, or keep sbatch from returning.
  static const RE2 harmful("((?:SQUEUE|SCANCEL|SINFO)_\\w+|SBATCH_(?:WAIT|ARRAY_INX))=");
  vm::Command command{.arguments = std::move(arguments)};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    re2::StringPiece text(*entry);
    if (std::string name; RE2::Consume(&text, harmful, &name)) {
      command.unset_env.push_back(name);
    }
  }
  return vm::run(command, {.input = input, .timeout = std::chrono::minutes(5)});
}

}  // namespace

bool QueuedJob::was_cut_short() const {
  constexpr std::array states{"BOOT_FAIL", "CANCELLED",     "DEADLINE",  "FAILED",
                              "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT"};
  return std::ranges::find(states, state) != states.end();
}

bool QueuedJob::is_alive() const {
  return !state.empty() && state != "COMPLETED" && !was_cut_short();
}

bool QueuedJob::can_never_start() const {
  static const RE2 lasting(
      "Partition(?:TimeLimit|NodeLimit|Config)|BadConstraints|DependencyNeverSatisfied|"
      "Invalid(?:Account|QOS)|(?:Account|QOS)NotAllowed|QOSMin\\w+|"
      "(?:Assoc|QOS)Max\\w+Per(?:Job|Node)(?:Limit)?");
  return state == "PENDING" && RE2::FullMatch(reason, lasting);
}

Refusal kind_of_refusal(const std::string& said) {
  static const RE2 unreachable(
      "Unable to contact slurm|Socket timed out|Zero Bytes were|standby mode|"
      "temporarily un|submissions disabled|Required partition not available");
  static const RE2 queue_full("(?:Max|Grp)SubmitJob");
  static const RE2 time_limit("Requested time limit|PartitionTimeLimit|WallDuration|MinutesPerJob");
  if (RE2::PartialMatch(said, unreachable)) {
    return Refusal::Unreachable;
  }
  if (RE2::PartialMatch(said, queue_full)) {
    return Refusal::QueueFull;
  }
  return RE2::PartialMatch(said, time_limit) ? Refusal::TimeLimit : Refusal::Other;
}

std::optional<std::string> SlurmClient::users_option(std::string_view name,
                                                     std::string_view short_name,
                                                     const char* variable) const {
  std::optional<std::string> value;
  if (const char* set = std::getenv(variable)) {
    value = set;
  }
  const std::vector<std::string>& words = settings_.sbatch_args;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if ((*word == name || *word == short_name) && word + 1 != words.end()) {
      value = *++word;
    } else if (word->starts_with(std::string(name) + "=")) {
      value = word->substr(name.size() + 1);
    } else if (!short_name.empty() && word->starts_with(short_name)) {
      value = word->substr(short_name.size());
    }
  }
  return value;
}

vm::Output SlurmClient::submit(const std::string& name, const std::vector<std::string>& defaults,
                               const std::string& script) const {
  std::vector<std::string> arguments{"sbatch"};
  arguments.insert(arguments.end(), defaults.begin(), defaults.end());
  if (!settings_.partition.empty()) {
    arguments.push_back("--partition=" + settings_.partition);
  }
  arguments.insert(arguments.end(), settings_.sbatch_args.begin(), settings_.sbatch_args.end());
  arguments.insert(arguments.end(), {"--job-name=" + name, "--no-requeue"});
  return run_slurm_program(std::move(arguments), script);
}

vm::Output SlurmClient::ask(std::vector<std::string> arguments) const {
  if (const auto clusters = users_option("--clusters", "-M", "SBATCH_CLUSTERS")) {
    arguments.push_back("--clusters=" + *clusters);
  }
  return run_slurm_program(std::move(arguments));
}

void SlurmClient::cancel(const std::string& name) const { ask({"scancel", "--name=" + name}); }

std::optional<std::map<std::string, QueuedJob>> SlurmClient::queue() {
  static const RE2 row(R"((?m)^([^|\n]+)\|(\w+)\|([^|\n]*)\|(.*)$)", RE2::Latin1);
  const vm::Output listed =
      ask({"squeue", "--me", "--all", "--states=all", "--noheader", "--format=%i|%T|%r|%j"});
  if (!listed.exit.ok()) {
    complaint_ = support::one_line(listed.err);
    return std::nullopt;
  }
  std::map<std::string, QueuedJob> jobs;
  re2::StringPiece rest(listed.out);
  QueuedJob job;
  for (std::string name;
       RE2::FindAndConsume(&rest, row, &job.id, &job.state, &job.reason, &name);) {
    if (!jobs[name].is_alive()) {
      jobs[name] = job;
    }
  }
  return jobs;
}

std::optional<std::chrono::minutes> SlurmClient::longest_time() {
  static const RE2 row(R"((?m)^(\S+?)(\*?) (?:(?:(\d+)-)?(\d+):)?(\d+):\d\d$)");
  if (!partitions_ && vm::find_program("sinfo")) {
    const vm::Output listed = ask({"sinfo", "--all", "--noheader", "--format=%P %l"});
    partitions_ = listed.exit.ok() ? std::optional(listed.out) : std::nullopt;
  }
  std::string chosen = settings_.partition;
  if (const auto users =
          users_option("--partition", "-p", chosen.empty() ? "SBATCH_PARTITION" : "")) {
    chosen = *users;
  }
  const auto number = [](const std::string& digits) {
    return digits.empty() ? 0 : std::stol(digits);
  };
  const std::string listed = partitions_.value_or("");
  re2::StringPiece rest(listed);
  std::optional<std::chrono::minutes> longest;
  for (std::string name, is_default, days, hours, minutes;
       RE2::FindAndConsume(&rest, row, &name, &is_default, &days, &hours, &minutes);) {
    const std::chrono::minutes limit((((number(days) * 24) + number(hours)) * 60) +
                                     number(minutes));
    if (chosen.empty() ? !is_default.empty()
                       : ("," + chosen + ",").find("," + name + ",") != std::string::npos) {
      longest = std::min(limit, longest.value_or(limit));
    }
  }
  return longest;
}

}  // namespace culprit::control
