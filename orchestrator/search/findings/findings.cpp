#include "search/findings/findings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "search/failures/flaky_runs.h"
#include "search/findings/creep.h"
#include "search/findings/slow_runs.h"
#include "search/findings/steps.h"

namespace culprit::search {
namespace {

/// Writes down one metric's findings, and accounts for its change from end to end.
class MetricWriter {
 public:
  MetricWriter(const Analysis& analysis, const Breakages& breakages, Checks& checks, Answer& answer)
      : analysis_(&analysis),
        graph_(&analysis.trials.graph()),
        samples_(&analysis.samples),
        report_(&answer.report),
        explained_(add_steps(analysis, breakages, checks, answer)),
        slow_(add_slow_runs(analysis, checks, answer)) {}

  void write() {
    model::MetricReport summary{.metric = analysis_->trials.record().metrics[analysis_->metric],
                                .noise = samples_->scale.change(samples_->noise.observed),
                                .jitter = samples_->scale.change(analysis_->beliefs.jitter)};
    for (const std::size_t node : samples_->main_line) {
      const double level = analysis_->beliefs.levels[node].mean + slowness_at(commit_of(node)).mean;
      summary.levels.push_back({graph_->position(commit_of(node)), samples_->scale.value(level)});
    }
    for (const Creep& creep : find_creeps(*analysis_)) {
      if (creep.certain) {
        add_creep(creep);
      }
    }
    for (std::size_t span = 1; span < graph_->spans().size(); ++span) {
      add_switch(span);
    }
    if (samples_->main_line.size() > 1) {
      add_total(summary);
    }
    add_machine_shifts();
    report_->metrics.push_back(std::move(summary));
  }

 private:
  Index commit_of(std::size_t node) const { return samples_->nodes[node].trial->commit; }

  /// What slow runs have added on the way from the old end.
  Gaussian slowness_at(Index commit) const {
    Gaussian sum;
    for (const Explained& part : slow_) {
      const Index cause = part.commits.highest();
      if (graph_->contains(commit, cause) != graph_->on_old_side(cause)) {
        sum = {sum.mean + part.size, sum.variance + part.variance};
      }
    }
    return sum;
  }

  /// Whether runs of it completed, and none gave the metric.
  bool lacks_figure(Index commit) const {
    const Trial* trial = analysis_->trials.find(commit);
    return trial != nullptr && trial->works() && samples_->find(trial->subject) == nullptr;
  }

  /// `from` lies nearer to the old end, and so on the old side is the descendant.
  model::Span along_main_line(Index from, Index to, double start, const Gaussian& change) const {
    if (to < from && graph_->contains(from, to)) {
      return span_between(*analysis_, to, from, start + change.mean,
                          {-change.mean, change.variance});
    }
    return span_between(*analysis_, from, to, start, change);
  }

  void add_creep(const Creep& creep) {
    const Gaussian& from = analysis_->beliefs.levels[creep.from];
    const Gaussian& to = analysis_->beliefs.levels[creep.to];
    report_->gradual.push_back(along_main_line(commit_of(creep.from), commit_of(creep.to),
                                               from.mean,
                                               {to.mean - from.mean, to.variance + from.variance}));
    explained_.push_back(
        {graph_->between(commit_of(creep.from), commit_of(creep.to)), to.mean - from.mean});
  }

  /// By one commit under both settings or, failing that, by the nearest commits on either side.
  void add_switch(std::size_t span) {
    const std::size_t place = graph_->spans()[span].first;
    const Node* from = nullptr;
    const Node* to = nullptr;
    if (const auto bracket = switch_bracket(analysis_->trials, span)) {
      from = samples_->find(bracket->before);
      to = samples_->find(bracket->after);
    } else {
      for (const std::size_t node : samples_->main_line) {
        (samples_->nodes[node].trial->place < place ? from : to) = to ? to : &samples_->nodes[node];
      }
    }
    if (!from || !to || !analysis_->searched) {
      return;
    }
    const Gaussian change = analysis_->measured(*from, *to);
    if (std::abs(change.mean) >
        std::max(least_named, analysis_->margin(change.variance, analysis_->risk))) {
      report_->switches[span - 1].effects.push_back(
          along_main_line(from->trial->commit, to->trial->commit, from->pooled.level.mean, change));
      explained_.push_back(
          {graph_->between(graph_->main_line()[place - 1], graph_->main_line()[place]),
           change.mean});
    }
  }

  void add_total(model::MetricReport& summary) const {
    const Node& first = samples_->nodes[samples_->main_line.front()];
    const Node& last = samples_->nodes[samples_->main_line.back()];
    const Gaussian total = analysis_->measured(first, last);
    const double start = first.pooled.level.mean;
    const Gaussian slow = slowness_at(last.trial->commit);
    const double margin = analysis_->margin(total.variance + slow.variance,
                                            1 - analysis_->trials.policy().confidence);
    // The change over the part that has figures must not pass for that of the whole range.
    if (!lacks_figure(graph_->main_line().front()) && !lacks_figure(graph_->main_line().back())) {
      summary.total = samples_->scale.difference(start, start + total.mean + slow.mean, margin);
      if (slow_.empty()) {
        sharpen(*summary.total, *analysis_, first, last);
      }
    }
    if (analysis_->searched && samples_->scale.blur(start, start + total.mean) > 1) {
      report_->blind_spot = summary.metric.name + " has too few digits to show one";
    }
    double remainder = total.mean;
    for (const Explained& part : explained_) {
      remainder -= part.size;
    }
    summary.remainder =
        samples_->scale.difference(start + total.mean - remainder, start + total.mean, 0)
            .change.value_or(0);
    if (analysis_->searched && std::abs(remainder) >= 1) {
      locate_remainder(summary, remainder);
    }
  }

  /// The stretches between findings that hold most of a remainder, the largest first.
  void locate_remainder(model::MetricReport& summary, double remainder) const {
    const std::vector<std::size_t>& line = samples_->main_line;
    const auto level = [&](std::size_t place) { return analysis_->beliefs.levels[line[place]]; };
    std::vector<std::pair<double, model::Span>> stretches;
    std::size_t first = 0;
    const auto close = [&](std::size_t last, double explained) {
      const double size = level(last).mean - level(first).mean - explained;
      stretches.emplace_back(
          size / remainder,
          along_main_line(commit_of(line[first]), commit_of(line[last]), level(first).mean,
                          {size, level(first).variance + level(last).variance}));
      first = last;
    };
    for (std::size_t place = 1; place < line.size(); ++place) {
      const CommitSet gap = graph_->between(commit_of(line[place - 1]), commit_of(line[place]));
      double explained = 0;
      for (const Explained& part : explained_) {
        explained += part.size * real((part.commits & gap).count()) / real(part.commits.count());
      }
      if (explained != 0) {
        close(place - 1, 0);
        close(place, explained);
      }
    }
    close(line.size() - 1, 0);
    std::ranges::stable_sort(stretches, std::greater{}, &std::pair<double, model::Span>::first);
    double left = 1;
    for (auto& [share, span] : stretches) {
      if (share > 0 && left * std::abs(remainder) > least_named) {
        summary.unexplained.push_back(std::move(span));
        left -= share;
      }
    }
  }

  /// Each host's widest swing, if it is large enough to have passed for part of a step.
  void add_machine_shifts() {
    std::map<std::size_t, std::pair<const Drift::Block*, const Drift::Block*>> extremes;
    for (const Drift::Block& block : samples_->drift.blocks) {
      auto& [lowest, highest] = extremes.try_emplace(block.host, &block, &block).first->second;
      lowest = block.offset.mean < lowest->offset.mean ? &block : lowest;
      highest = block.offset.mean > highest->offset.mean ? &block : highest;
    }
    const Record& record = analysis_->trials.record();
    for (const auto& [host, blocks] : extremes) {
      const auto [earlier, later] = std::minmax(blocks.first, blocks.second);
      const double swing = later->offset.mean - earlier->offset.mean;
      const double error = std::sqrt(earlier->offset.variance + later->offset.variance);
      if (std::abs(swing) > std::max(least_machine_swing, errors_of_a_machine_swing * error)) {
        report_->machine_shifts.push_back(
            {record.metrics[analysis_->metric].name, record.runs[earlier->last_run].started_at,
             record.runs[later->first_run].started_at, samples_->scale.change(swing)});
      }
    }
  }

  const Analysis* analysis_;
  const SearchGraph* graph_;
  const MetricSamples* samples_;
  model::Report* report_;
  std::vector<Explained> explained_;
  std::vector<Explained> slow_;  ///< Changes of the mean that the levels leave out.
};

void add_axis(const Trials& trials, Answer& answer) {
  const SearchGraph& graph = trials.graph();
  const std::vector<Index>& line = graph.main_line();
  std::map<model::Position, Index> points;
  const auto add = [&](Index commit) { points[graph.position(commit)] = commit; };
  const auto add_id = [&](const model::CommitId& id) {
    if (const Index commit = *graph.find(id); graph.place_on_main_line(commit)) {
      add(commit);
    }
  };
  std::ranges::for_each(std::array{line.front(), line[graph.turn()], line.back()}, add);
  std::ranges::for_each(trials.on_main_line(), add, &Trial::commit);
  for (const auto* steps : {&answer.report.steps, &answer.report.minor_steps}) {
    for (const model::Step& step : *steps) {
      std::ranges::for_each(step.merged_by, add_id);
    }
  }
  for (model::Undecided& open : answer.report.undecided) {
    const auto merges = graph.merges_of(*graph.find(open.span.after));
    const Index end = *graph.find(merges.empty() ? open.span.after : merges.front());
    const Index start = *graph.find(open.span.before);
    open.on_axis = {graph.position(graph.place_on_main_line(start) && merges.empty()
                                       ? start
                                       : graph.parents(end).front()),
                    graph.position(end)};
  }
  for (const auto& [position, commit] : points) {
    answer.report.points.push_back({graph.id(commit), position});
  }
}

std::size_t longest_unmeasured(const Trials& trials, const Analyses& analyses) {
  std::size_t longest = trials.graph().last_position();
  for (const Analysis& analysis : analyses) {
    std::size_t own = 1;
    for (const Cell& cell : analysis.cells.all) {
      own = std::max(own, cell.direction == 0 ? 0 : cell.count);
    }
    longest = analysis.samples.main_line.size() > 1 ? std::min(longest, own - 1) : longest;
  }
  return longest;
}

}  // namespace

void state_findings(const Trials& trials, const Analyses& analyses, Checks& checks,
                    Answer& answer) {
  const SearchGraph& graph = trials.graph();
  const std::vector<Index>& line = graph.main_line();
  answer.report = {.old_end = graph.id(line.front()),
                   .new_end = graph.id(line.back()),
                   .length = graph.last_position() + 1,
                   .expected = trials.policy().expect,
                   .longest_unmeasured = longest_unmeasured(trials, analyses),
                   .builds_repeat = trials.builds().repeat()};
  if (trials.builds().reuse_misled()) {
    answer.report.notes.emplace_back(
        "A commit measured differently once it was built without caches and in an empty tree, so "
        "only such builds count. Look for a dependency that the build or its cache misses.");
  }
  if (const auto& moved = trials.builds().moved_at()) {
    answer.report.environment_moved_at = moved->started_at;
  }
  if (graph.turn() > 0) {
    answer.report.merge_base = graph.id(line[graph.turn()]);
  }
  for (std::size_t i = 1; i < graph.spans().size(); ++i) {
    answer.report.switches.push_back({.commit = graph.id(line[graph.spans()[i].first])});
    answer.switched.push_back({graph.spans()[i - 1].settings, graph.spans()[i].settings});
  }
  const Breakages breakages(trials, checks, answer);
  add_flaky_runs(trials, checks, answer.report);
  for (const Analysis& analysis : analyses) {
    MetricWriter(analysis, breakages, checks, answer).write();
  }
  sort_largest_first(answer.report);
  add_axis(trials, answer);
  if (trials.old_end() != nullptr && trials.is_untestable(trials.subject(line.front()))) {
    answer.moved_old_end = trials.old_end()->subject.commit;
  }
  if (trials.new_end() != nullptr && trials.is_untestable(trials.subject(line.back()))) {
    answer.moved_new_end = trials.new_end()->subject.commit;
  }
}

}  // namespace culprit::search
