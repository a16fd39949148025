#include "bench/driver.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "search/choose/line_planner.h"
#include "search/stats/numbers.h"

namespace culprit::bench {

using search::real;

Driver::Driver(World& world) : world_(&world) {
  evidence.length = world.scenario().commits + 1;
  evidence.metrics = {{.name = "value", .higher_is_better = world.scenario().higher_is_better}};
  policy.build_cost = world.scenario().build_cost;
}

void Driver::carry_out(const model::LineProbe& probe, std::size_t host) {
  if (probe.kind == model::LineProbe::Kind::Build) {
    const std::size_t commit = probe.positions.front();
    evidence.builds[commit] = {
        world_->build(commit) ? model::BuildState::Built : model::BuildState::Broken, commit};
    return;
  }
  ++blocks_;
  double chill = 1 + world_->scenario().cold_start;
  for (const std::size_t commit : probe.positions) {
    model::Observation run{commit, commit,           blocks_,
                           host,   world_->builds(), std::exchange(paused_, false)};
    if (const auto value = world_->run(commit)) {
      run.values = {*value * std::exchange(chill, 1)};
    } else {
      run.failure = model::FailureKind::Workload;
    }
    if (tamper) {
      tamper(run);
    }
    evidence.runs.push_back(std::move(run));
  }
}

model::LinePlan Driver::search(std::size_t workers, std::size_t most_probes) {
  struct Job {
    double end = 0;
    std::size_t worker = 0;
  };
  std::vector<Job> jobs;  // In the order of evidence.pending.
  for (std::size_t done = 0;; ++done) {
    policy.slots = workers - jobs.size();
    model::LinePlan plan = search::plan_line(evidence, policy);
    if ((plan.probes.empty() && jobs.empty()) || done == most_probes) {
      return plan;
    }
    for (model::LineProbe& probe : plan.probes) {
      const bool builds = probe.kind == model::LineProbe::Kind::Build;
      Job job{elapsed + (builds ? policy.build_cost : real(probe.positions.size())),
              done % workers};
      while (std::ranges::count(jobs, job.worker, &Job::worker) > 0) {
        job.worker = (job.worker + 1) % workers;
      }
      jobs.push_back(job);
      evidence.pending.push_back(std::move(probe));
    }
    const auto next = std::ranges::min_element(jobs, {}, &Job::end);
    const auto probe = evidence.pending.begin() + (next - jobs.begin());
    elapsed = next->end;
    carry_out(*probe, host_per_worker ? next->worker : 0);
    evidence.pending.erase(probe);
    jobs.erase(next);
  }
}

Answer answer_in(const model::LineFindings& findings, const World& world) {
  const auto truth = [&](const model::LineStep& step) {
    return world.level(step.after) - world.level(step.before);
  };
  Answer answer;
  for (const model::LineStep& step : findings.steps) {
    const bool worse = (truth(step) > 0) != world.scenario().higher_is_better;
    if (truth(step) == 0 || (step.difference.change.value_or(0) * truth(step) > 0 &&
                             step.difference.regression == worse)) {
      answer.emplace_back(step.before, step.after);
    }
  }
  for (const model::LineStep& step : findings.minor_steps) {
    if (truth(step) == 0) {
      answer.emplace_back(step.before, step.after);
    }
  }
  return answer;
}

void Score::add(const World& world, const Answer& answer) {
  ++searches;
  for (const std::size_t step : world.steps()) {
    ++steps;
    found += std::ranges::count(answer, world.tightest(step)) > 0 ? 1 : 0;
  }
  for (const Bracket& bracket : answer) {
    wrong += world.holds_step(bracket) ? 0 : 1;
  }
  builds += real(world.builds());
  runs += real(world.runs());
  cost += world.cost();
}

void Score::add(const World& world, const model::LineFindings& findings) {
  add(world, answer_in(findings, world));
  for (const model::LineStep& step : findings.steps) {
    const double truth = std::expm1(world.level(step.after) - world.level(step.before));
    const auto interval = step.difference.interval;
    ++intervals;
    covered += interval && interval->low <= truth && truth <= interval->high ? 1 : 0;
  }
}

Score play(const Scenario& scenario, std::size_t seeds, std::size_t first_seed) {
  Score score;
  for (std::size_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    World world(scenario, seed);
    score.add(world, Driver(world).search().findings);
  }
  return score;
}

}  // namespace culprit::bench
