#include "bench/driver.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "search/stats/numbers.h"

namespace culprit::bench {

using search::real;

Driver::Driver(World& world) : world_(&world) {
  record.metrics = {{.name = "value", .higher_is_better = world.scenario().higher_is_better}};
  question.policy.build_cost = world.scenario().build_cost;
  if (world.scenario().hinting != Hinting::None) {
    question.profile_cost = 1;
  }
  end_at(world.new_end());
}

void Driver::end_at(std::size_t tip, search::CommitFacts facts) {
  const auto& shape = world_->scenario().shape;
  model::CommitDag dag;
  for (std::uint32_t commit = 0; commit <= tip; ++commit) {
    const std::uint32_t previous = commit - 1;
    dag.add(id_of(commit),
            shape ? std::span(shape->parents[commit]) : std::span(&previous, commit > 0 ? 1 : 0));
  }
  graph_.emplace(dag, id_of(world_->old_end()), id_of(tip), std::move(facts));
}

search::Answer Driver::plan() { return search::plan_search(*graph_, record, question); }

void Driver::build(const search::Subject& subject) {
  constexpr std::size_t most_settings = 16;
  const std::size_t commit = number_of(subject.commit);
  search::BuildRecord& build = record.builds[subject];
  const bool built = world_->build(commit);
  const auto order = static_cast<std::int64_t>(world_->builds());
  build.state = built ? model::BuildState::Built : model::BuildState::Broken;
  build.artifact = world_->bytes_of(commit) * most_settings + subject.settings;
  if (built) {
    build.successes.push_back({order, build.artifact});
  } else {
    build.failure_confirmed = build.failing_since.has_value();
    build.failing_since = build.failing_since.value_or(order);
  }
}

void Driver::profile(const search::Task& task) {
  constexpr std::size_t count = 300;
  const Hinting hinting = world_->scenario().hinting;
  const search::CommitSet between = graph_->between(*graph_->find(task.subjects[0].commit),
                                                    *graph_->find(task.subjects[1].commit));
  std::vector<std::size_t> others;
  std::vector<std::size_t> steps;
  between.for_ranges([&](search::Index first, search::Index end) {
    for (search::Index index = first; index < end; ++index) {
      const std::size_t commit = number_of(graph_->id(index));
      (world_->steps().contains(commit) ? steps : others).push_back(commit);
    }
  });
  Dice dice(std::accumulate(steps.begin(), steps.end(), record.runs.size()));
  for (std::size_t i = 0; i < std::min(count, others.size()); ++i) {
    std::swap(others[i], others[dice.between(i, others.size() - 1)]);
  }
  others.resize(std::min(count, others.size()));
  for (const std::size_t step : hinting == Hinting::Useful ? steps : std::vector<std::size_t>()) {
    others.insert(others.begin() + static_cast<std::ptrdiff_t>(
                                       dice.between(0, std::min<std::size_t>(9, others.size()))),
                  step);
  }
  search::Hints hints{0, task.subjects[0].commit, task.subjects[1].commit};
  double sum = 0;
  for (const std::size_t commit : others) {
    const bool is_heavy = hinting == Hinting::Misleading && hints.commits.empty();
    sum += hints.commits
               .emplace_back(id_of(commit),
                             is_heavy ? 0.9 : std::pow(real(hints.commits.size()) + 4, -1.5))
               .share;
  }
  for (search::Hint& hint : hints.commits) {
    hint.share /= sum;
  }
  record.hints.push_back(std::move(hints));
}

void Driver::carry_out(const search::Task& task, std::size_t host) {
  if (task.kind == search::Task::Kind::Profile) {
    profile(task);
    return;
  }
  if (task.kind != search::Task::Kind::Run) {
    build(task.subjects.front());
    return;
  }
  ++blocks_;
  double chill = 1 + world_->scenario().cold_start;
  for (const search::Subject& subject : task.subjects) {
    model::Observation run{.block = blocks_,
                           .host = host,
                           .builds_before = world_->builds(),
                           .after_pause = std::exchange(paused_, false)};
    if (const auto value = world_->run(number_of(subject.commit))) {
      run.values = {*value * std::exchange(chill, 1)};
    } else {
      run.failure = model::Outcome::Workload;
    }
    if (tamper) {
      tamper(subject, run);
    }
    record.runs.push_back({subject, record.builds.at(subject).artifact, std::move(run)});
  }
}

search::Answer Driver::search(std::size_t workers, std::size_t most_tasks) {
  struct Job {
    double end = 0;
    std::size_t worker = 0;
  };
  std::vector<Job> jobs;  // In the order of record.pending.
  for (std::size_t done = 0;; ++done) {
    question.policy.slots = workers - jobs.size();
    search::Answer answer = plan();
    if ((answer.tasks.empty() && jobs.empty()) || done == most_tasks) {
      return answer;
    }
    for (search::Task& task : answer.tasks) {
      const bool runs = task.kind == search::Task::Kind::Run;
      Job job{elapsed + (runs ? real(task.subjects.size()) : question.policy.build_cost),
              done % workers};
      while (std::ranges::count(jobs, job.worker, &Job::worker) > 0) {
        job.worker = (job.worker + 1) % workers;
      }
      jobs.push_back(job);
      record.pending.push_back(std::move(task));
    }
    const auto next = std::ranges::min_element(jobs, {}, &Job::end);
    const auto task = record.pending.begin() + (next - jobs.begin());
    elapsed = next->end;
    carry_out(*task, host_per_worker ? next->worker : 0);
    record.pending.erase(task);
    jobs.erase(next);
  }
}

Answer answer_in(const model::Report& report, const World& world) {
  Answer answer;
  for (const auto* steps : {&report.steps, &report.minor_steps}) {
    for (const model::Step& step : *steps) {
      const Bracket bracket(number_of(step.span.before), number_of(step.span.after));
      const double truth = world.level(bracket.second) - world.level(bracket.first);
      const bool worse = (truth > 0) != world.scenario().higher_is_better;
      const model::Difference& said = step.span.difference;
      if (truth != 0 && (said.change.value_or(0) * truth <= 0 || said.regression != worse)) {
        answer.emplace_back(bracket.second, bracket.first);
      } else if (truth == 0 || steps == &report.steps) {
        answer.push_back(bracket);
      }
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
    wrong += bracket.first > bracket.second || world.is_innocent(bracket) ? 1 : 0;
  }
  builds += real(world.builds());
  runs += real(world.runs());
  cost += world.cost();
}

void Score::add(const World& world, const model::Report& report) {
  add(world, answer_in(report, world));
  for (const model::Step& step : report.steps) {
    const double truth = std::expm1(world.level(number_of(step.span.after)) -
                                    world.level(number_of(step.span.before)));
    const auto interval = step.span.difference.interval;
    ++intervals;
    covered += interval && interval->low <= truth && truth <= interval->high ? 1 : 0;
  }
}

model::Report search_in(World& world) { return Driver(world).search().report; }

Score play(const Scenario& scenario, std::size_t seeds, std::size_t first_seed) {
  Score score;
  for (std::size_t seed = first_seed; seed < first_seed + seeds; ++seed) {
    World world(scenario, seed);
    score.add(world, search_in(world));
  }
  return score;
}

}  // namespace culprit::bench
