#include "control/controller.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <set>
#include <utility>

#include "control/dispatcher.h"
#include "control/fault_judge.h"
#include "control/importer.h"
#include "control/interrupt.h"
#include "control/rate_limited.h"
#include "model/errors.h"
#include "model/mapped.h"
#include "probe/notes.h"

namespace culprit::control {
namespace {

using Clock = std::chrono::steady_clock;
using state::ProbeRequest;

class Controller {
 public:
  Controller(state::Session& session, Executor& executor, Strategy& strategy, const Limits& limits)
      : session_(session), executor_(executor), strategy_(strategy), limits_(limits) {}

  Ending run(const Watcher& watcher) {
    recover();
    try {
      const Ending ending = work(watcher);
      stop();
      trim_cache();
      return ending;
    } catch (const Interrupted&) {
      stop();
      throw;
    } catch (...) {
      // Results that were published meanwhile stay in their folders for the next controller.
      executor_.stop_all();
      throw;
    }
  }

 private:
  struct Running {
    probe::Probe probe;
    bool ours = true;  ///< It belongs to this search.
    bool is_control = false;
    Clock::time_point since = Clock::now();
    std::size_t stored = 0;
    std::size_t commands_logged = 0;
    std::string waits_for;
  };

  std::filesystem::path folder_of(const Running& running) const {
    return session_.state.folders().probe(running.probe.id);
  }

  void recover() {
    for (const db::ProbeRow& row : store_.pending_probes()) {
      Running left{.probe = probe::from_row(row),
                   .ours = row.search_id && row.search_id == strategy_.search()};
      if (executor_.adopt(left.probe, folder_of(left))) {
        spdlog::info("adopted a job that is still {}", describe(left.probe.request));
        running_.emplace(row.id, std::move(left));
      } else {
        salvage(left);
      }
    }
  }

  Ending work(const Watcher& watcher) {
    constexpr auto tick = std::chrono::milliseconds(200);
    for (bool news = true;;) {
      DeferredSignals::check();
      if (const auto& failure = judge_.host_failure()) {
        throw model::HostError(fmt::format(
            "{}\nNo commit is blamed for it, and everything measured is stored. Mend the cause, "
            "then run the same command again",
            secrets_.hidden_in(*failure)));
      }
      if (news && Clock::now() >= resume_at_) {
        news = false;
        const bool wants_more = start_probes();
        if (running_.empty()) {
          return wants_more ? Ending::OutOfBudget : Ending::Finished;
        }
      }
      if (out_of_time()) {
        return Ending::OutOfBudget;
      }
      strategy_.while_waiting();
      if (watcher) {
        watcher(activities());
      }
      news = collect(executor_.wait(tick)) || news;
    }
  }

  bool out_of_time() const { return limits_.time && Clock::now() - start_ >= *limits_.time; }

  /// Returns whether there is more to do.
  bool start_probes() {
    const std::size_t jobs = settings_.search.jobs + settings_.machine.lab.hosts.size();
    if (running_.size() >= jobs ||
        std::ranges::any_of(running_, [](const auto& entry) { return entry.second.is_control; })) {
      return true;
    }
    session_.results.refresh();
    if (const auto control = judge_.control_due()) {
      start_control(*control);
      return true;
    }
    const auto requests = strategy_.next(pending(), jobs - running_.size());
    store_.set_readings(session_.results.take_readings());
    for (const ProbeRequest& request : requests) {
      const probe::Probe step = first_step(request);
      if (is_being_built(step.request) || !has_room_for(step.request)) {
        continue;
      }
      if (const auto control = judge_.control_before(step.request)) {
        start_control(*control);
        break;
      }
      start(step, false);
    }
    return !requests.empty();
  }

  std::vector<ProbeRequest> pending() const {
    std::vector<ProbeRequest> requests;
    for (const auto& [id, running] : running_) {
      if (running.ours && running.stored < running.probe.slots()) {
        auto& targets = requests.emplace_back(running.probe.request).targets;
        targets.erase(targets.begin(),
                      targets.begin() + static_cast<std::ptrdiff_t>(
                                            running.stored / running.probe.slots_a_target()));
      }
    }
    return requests;
  }

  /// A lab's machines take a run each, and the host's jobs are then all for builds.
  bool has_room_for(const ProbeRequest& request) const {
    const std::size_t machines = settings_.machine.lab.hosts.size();
    const auto alike = std::ranges::count_if(running_, [&](const auto& entry) {
      return entry.second.probe.request.runs() == request.runs();
    });
    return machines == 0 || std::cmp_less(alike, request.runs() ? machines : settings_.search.jobs);
  }

  void start_control(const ProbeRequest& control) {
    if (const probe::Probe step = first_step(control); has_room_for(step.request)) {
      start(step, true);
    }
  }

  bool is_being_built(const ProbeRequest& request) const {
    return !request.runs() && std::ranges::any_of(running_, [&](const auto& entry) {
      const ProbeRequest& other = entry.second.probe.request;
      return !other.runs() && other.targets == request.targets;
    });
  }

  probe::Probe first_step(const ProbeRequest& request) const {
    std::vector<probe::Probe> busy;
    busy.reserve(running_.size());
    for (const auto& [id, running] : running_) {
      busy.push_back(running.probe);
    }
    return first_step_of(session_, request, busy);
  }

  void start(probe::Probe step, bool is_control) {
    ProbeRequest& request = step.request;
    if (out_of_time() || (limits_.runs && runs_started_ >= *limits_.runs)) {
      return;
    }
    if (request.kind == ProbeRequest::Kind::Run) {
      const std::size_t allowed = limits_.runs ? *limits_.runs - runs_started_ : step.slots();
      request.targets.resize(
          std::clamp<std::size_t>(allowed / step.slots_a_target(), 1, request.targets.size()));
      runs_started_ += step.slots();
    }
    const probe::Probe started = prepare_probe(session_, strategy_.search(), step);
    const Running& running = running_[started.id] = {.probe = started, .is_control = is_control};
    if (request.runs()) {
      trimming_.run_if_due([this] { trim_cache(); });
    }
    spdlog::log(request.kind == ProbeRequest::Kind::Run && !is_control ? spdlog::level::debug
                                                                       : spdlog::level::info,
                "{}{}{}", describe(request), request.purpose.empty() ? "" : ", ", request.purpose);
    executor_.start(started, folder_of(running));
  }

  /// Returns whether a probe has ended.
  bool collect(const std::vector<Executor::Ended>& ended) {
    DeferredSignals::check();
    for (auto& [id, running] : running_) {
      log_notes(running);
      store_results(running);
    }
    for (const auto& [id, trouble] : ended) {
      Running& running = running_.at(id);
      if (running.stored < running.probe.slots()) {
        store(running, {.attempt = {.outcome = model::Outcome::HostFault,
                                    .reason = trouble,
                                    .started_at = std::time(nullptr)}});
      }
      importer_.close(running.probe);
      running_.erase(id);
    }
    resume_at_ = std::max(resume_at_, Clock::now() + judge_.take_pause() * limits_.pause);
    return !ended.empty();
  }

  void log_notes(Running& running) {
    std::string waits_for = executor_.why_waiting(running.probe.id);
    if (waits_for.empty()) {
      waits_for = probe::waiting_in(folder_of(running));
    }
    if (waits_for != std::exchange(running.waits_for, waits_for)) {
      store_.set_waiting(running.probe.id, waits_for);
      if (!waits_for.empty()) {
        spdlog::info("waiting before {}: {}", describe(running.probe.request), waits_for);
      }
    }
    const auto commands = probe::commands_in(folder_of(running));
    for (; running.commands_logged < commands.size(); ++running.commands_logged) {
      spdlog::debug("probe {}: $ {}", running.probe.id,
                    secrets_.hidden_in(commands[running.commands_logged]));
    }
  }

  void store_results(Running& running) {
    std::vector<probe::Result> results;
    while (auto result = probe::read_result(folder_of(running), running.stored + results.size())) {
      results.push_back(std::move(*result));
    }
    if (!results.empty()) {
      refuse_if_changed(running.probe);
    }
    for (probe::Result& result : results) {
      if (!result.refusal.empty()) {
        throw model::InputError(secrets_.hidden_in(result.refusal));
      }
      store(running, std::move(result));
    }
  }

  void store(Running& running, probe::Result result) {
    const bool last = result.attempt.outcome == model::Outcome::HostFault;
    if (!running.probe.request.profiles()) {
      judge_.assign_fault(running.probe, running.stored, result);
    }
    importer_.store(running.probe, running.stored, result);
    // With shared boots, the request's own workload runs last, and so has any failure.
    if (const ProbeRequest& request = running.probe.request;
        running.probe.workload_at(running.stored) == request.workload && running.ours &&
        !request.profiles() && result.attempt.outcome != model::Outcome::HostFault) {
      judge_.note_stored(
          {request.kind, {running.probe.target_at(running.stored)}, request.workload},
          running.is_control);
    }
    // A worker stops at a fault of the host, and its probe's remaining runs are not to be had.
    running.stored = last ? running.probe.slots() : running.stored + 1;
  }

  /// A result that may come from the new compiler or the edited file belongs to neither series.
  void refuse_if_changed(const probe::Probe& probe) {
    if (const auto change = session_.keys.changed_since(probe.keys)) {
      executor_.stop_all();
      for (const auto& [id, running] : running_) {
        importer_.close(running.probe);
      }
      throw model::InputError(fmt::format(
          "while culprit was {}, this changed: {}. Undo that to go on with the measurements so "
          "far, or run again to start a new series",
          describe(probe.request), *change));
    }
  }

  /// Stores what a probe that was cut short had finished.
  void salvage(Running& running) {
    for (; const auto result = probe::read_result(folder_of(running), running.stored);
         ++running.stored) {
      if (result->refusal.empty()) {
        importer_.store(running.probe, running.stored, *result);
      }
    }
    importer_.close(running.probe);
  }

  void stop() {
    executor_.stop_all();
    for (auto& [id, running] : running_) {
      salvage(running);
    }
    running_.clear();
  }

  void trim_cache() {
    std::set<std::string> needed;
    for (const auto& [id, running] : running_) {
      needed.insert(running.probe.artifacts.begin(), running.probe.artifacts.end());
    }
    session_.state.cache().trim(settings_.cache.max_size, needed);
  }

  std::vector<Activity> activities() const {
    std::vector<Activity> list;
    list.reserve(running_.size());
    for (const auto& [id, running] : running_) {
      list.push_back({describe(running.probe.request), running.waits_for,
                      std::chrono::duration<double>(Clock::now() - running.since).count()});
    }
    return list;
  }

  state::Session& session_;
  Executor& executor_;
  Strategy& strategy_;
  Limits limits_;
  const db::Store& store_ = session_.state.store();
  const config::Settings& settings_ = session_.project.settings();
  const config::Secrets& secrets_ = settings_.secrets;
  Importer importer_{session_};
  FaultJudge judge_{session_};
  std::map<db::Id, Running> running_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point resume_at_;
  std::size_t runs_started_ = 0;
  RateLimited trimming_;
};

}  // namespace

Ending drive(state::Session& session, Executor& executor, Strategy& strategy, const Limits& limits,
             const Watcher& watcher) {
  const DeferredSignals deferred;
  return Controller(session, executor, strategy, limits).run(watcher);
}

std::vector<Activity> activities_in(const state::State& state) {
  return mapped(state.store().pending_probes(), [&](const db::ProbeRow& row) {
    return Activity{describe(probe::from_row(row).request), row.waits_for,
                    static_cast<double>(std::time(nullptr) - row.created_at)};
  });
}

}  // namespace culprit::control
