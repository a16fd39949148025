#include "control/controller.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ctime>

#include "control/dispatcher.h"
#include "control/fault_judge.h"
#include "control/importer.h"
#include "control/interrupt.h"
#include "model/errors.h"

namespace culprit::run {
namespace {

using Clock = std::chrono::steady_clock;

/// Lets a chore take no more than a fiftieth of the time, however slow it is.
class Chore {
 public:
  void run_if_due(const std::function<void()>& chore) {
    constexpr int rest = 50;
    if (const auto start = Clock::now(); start >= due_) {
      chore();
      due_ = Clock::now() + rest * (Clock::now() - start);
    }
  }

 private:
  Clock::time_point due_;
};

class Controller {
 public:
  Controller(Lab& lab, Executor& executor, Strategy& strategy, const Limits& limits)
      : lab_(lab), executor_(executor), strategy_(strategy), limits_(limits), importer_(lab) {}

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
    Probe probe;
    bool ours = true;  ///< It belongs to this search.
    Clock::time_point since = Clock::now();
    std::size_t stored = 0;
  };

  void recover() {
    for (const db::ProbeRow& row : lab_.store().pending_probes()) {
      Running left{.probe = probe_from_row(row), .ours = row.search_id == lab_.search()};
      if (executor_.adopt(left.probe, lab_.folders().probe(row.id))) {
        spdlog::info("adopted a job that is still {}", describe_order(left.probe.order));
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
            "the host keeps failing, and no commit is blamed for it: {}\nEverything measured is "
            "stored. Mend the cause, then run the same command again",
            *failure));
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
      if (watcher) {
        watcher(activities());
      }
      news = collect(executor_.wait(tick)) || news;
    }
  }

  bool out_of_time() const { return limits_.time && Clock::now() - start_ >= *limits_.time; }

  /// Returns whether the strategy has more to do.
  bool start_probes() {
    if (const auto suspect = judge_.wants_control_for()) {
      const auto control = control_for(lab_, *suspect);
      judge_.set_control(control ? start(*control) : std::nullopt);
    }
    const std::size_t jobs = lab_.settings().search.jobs;
    if (running_.size() >= jobs) {
      return true;
    }
    std::vector<Order> pending;
    for (const auto& [id, running] : running_) {
      if (running.ours) {
        Order& order = pending.emplace_back(running.probe.order);
        order.targets.erase(order.targets.begin(),
                            order.targets.begin() + static_cast<std::ptrdiff_t>(running.stored));
      }
    }
    std::erase_if(pending, [](const Order& order) { return order.targets.empty(); });
    lab_.ledger().refresh();
    const auto orders = strategy_.next(pending, jobs - running_.size());
    for (const Order& order : orders) {
      if (const Order step = first_step_of(lab_, order); !is_being_built(step)) {
        start(step);
      }
    }
    return !orders.empty();
  }

  bool is_being_built(const Order& order) const {
    return order.kind != Order::Kind::Run && std::ranges::any_of(running_, [&](const auto& entry) {
             const Order& other = entry.second.probe.order;
             return other.kind != Order::Kind::Run && other.targets == order.targets;
           });
  }

  std::optional<db::Id> start(Order order) {
    if (out_of_time() || (limits_.runs && runs_started_ >= *limits_.runs)) {
      return std::nullopt;
    }
    if (order.kind == Order::Kind::Run) {
      const std::size_t allowed =
          limits_.runs ? *limits_.runs - runs_started_ : order.targets.size();
      order.targets.resize(std::min(order.targets.size(), allowed));
      runs_started_ += order.targets.size();
    }
    std::vector<Probe> busy;
    busy.reserve(running_.size());
    for (const auto& [id, running] : running_) {
      busy.push_back(running.probe);
    }
    const Probe probe = prepare_probe(lab_, order, busy);
    running_.emplace(probe.id, Running{probe});
    if (order.kind == Order::Kind::Run) {
      trimming_.run_if_due([this] { trim_cache(); });
    }
    spdlog::log(order.kind == Order::Kind::Run ? spdlog::level::debug : spdlog::level::info, "{}",
                describe_order(order));
    executor_.start(probe, lab_.folders().probe(probe.id));
    return probe.id;
  }

  /// Returns whether a probe has ended.
  bool collect(const std::vector<Executor::Ended>& ended) {
    DeferredSignals::check();
    for (auto& [id, running] : running_) {
      store_results(running);
    }
    for (const auto& [id, trouble] : ended) {
      Running& running = running_.at(id);
      if (running.stored < running.probe.order.targets.size()) {
        store(running, {.attempt = {.outcome = db::outcome::host_fault,
                                    .reason = trouble,
                                    .started_at = std::time(nullptr)}});
      }
      importer_.close(running.probe);
      running_.erase(id);
    }
    resume_at_ = std::max(resume_at_, Clock::now() + judge_.take_pause());
    return !ended.empty();
  }

  void store_results(Running& running) {
    const auto folder = lab_.folders().probe(running.probe.id);
    while (auto result = read_result(folder, running.stored)) {
      if (!result->refusal.empty()) {
        throw model::InputError(result->refusal);
      }
      checking_.run_if_due([&] { refuse_if_changed(running.probe); });
      store(running, std::move(*result));
    }
  }

  void store(Running& running, Result result) {
    const bool last = result.attempt.outcome == db::outcome::host_fault;
    judge_.hear(running.probe, running.stored, result);
    importer_.store(running.probe, running.stored, result);
    // A worker stops at a fault of the host, and its probe's remaining runs are not to be had.
    running.stored = last ? running.probe.order.targets.size() : running.stored + 1;
  }

  /// A result that may come from the new compiler or the edited file belongs to neither series.
  void refuse_if_changed(const Probe& probe) {
    if (const auto change = lab_.catalog().changed_since()) {
      executor_.stop_all();
      for (const auto& [id, running] : running_) {
        importer_.close(running.probe);
      }
      throw model::InputError(fmt::format(
          "while culprit was {}, this changed: {}. Undo that to go on with the measurements so "
          "far, or run again to start a new series",
          describe_order(probe.order), *change));
    }
  }

  /// Stores what a probe that was cut short had finished.
  void salvage(Running& running) {
    const auto folder = lab_.folders().probe(running.probe.id);
    for (; const auto result = read_result(folder, running.stored); ++running.stored) {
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
    lab_.cache().trim(lab_.settings().cache.max_size, needed);
  }

  std::vector<Activity> activities() const {
    std::vector<Activity> list;
    list.reserve(running_.size());
    for (const auto& [id, running] : running_) {
      list.push_back({describe_order(running.probe.order),
                      std::chrono::duration<double>(Clock::now() - running.since).count()});
    }
    return list;
  }

  Lab& lab_;
  Executor& executor_;
  Strategy& strategy_;
  Limits limits_;
  Importer importer_;
  FaultJudge judge_;
  std::map<db::Id, Running> running_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point resume_at_;
  std::size_t runs_started_ = 0;
  Chore trimming_;
  Chore checking_;
};

}  // namespace

Ending drive(Lab& lab, Executor& executor, Strategy& strategy, const Limits& limits,
             const Watcher& watcher) {
  const DeferredSignals deferred;
  return Controller(lab, executor, strategy, limits).run(watcher);
}

}  // namespace culprit::run
