#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/narrative/narrative.h"
#include "support/text.h"
#include "vm/host/process.h"

namespace culprit::report {
namespace {

void add_commit(const model::Report& report, const model::Step& step, std::size_t most,
                Blocks& blocks) {
  Fields fields{{{"Commit", step.span.after.hex()}}};
  const model::Commit* commit = find_commit(report, step.span.after);
  if (commit) {
    fields.entries.emplace_back("Date", support::format_time(commit->committed_at));
    fields.entries.emplace_back(
        "Author", shortened(commit->author, 200) +
                      (commit->email.empty() ? "" : " <" + shortened(commit->email, 200) + ">"));
  }
  for (const model::CommitId& merge : step.merged_by) {
    fields.entries.emplace_back("Merge", cite(report, merge));
  }
  if (!step.releases.empty()) {
    fields.entries.emplace_back("Release",
                                fmt::format("first in {}", fmt::join(step.releases, ", then in ")));
  }
  if (commit && !commit->files.empty()) {
    fields.entries.emplace_back("Files",
                                fmt::format("{}", fmt::join(at_most(commit->files, most), ", ")));
  }
  blocks.emplace_back(std::move(fields));
  if (commit) {
    const std::string body = commit->body.empty() ? "" : "\n\n" + commit->body;
    blocks.emplace_back(Quote{first_lines(commit->subject + body, most + 2)});
  }
}

void add_candidates(const model::Report& report, const model::Step& step, std::size_t most,
                    Blocks& blocks) {
  Bullets candidates;
  for (const model::CommitId& id : step.candidates) {
    if (candidates.items.size() == most) {
      break;
    }
    const model::Commit* commit = find_commit(report, id);
    candidates.items.push_back(cite(report, id));
    if (commit) {
      candidates.items.back() += fmt::format(", {}, {}", support::format_date(commit->committed_at),
                                             shortened(commit->author, 60));
    }
  }
  if (!candidates.items.empty()) {
    // A merge's candidates are only some of its commits, unless there were too many to keep.
    const bool all = step.kind == model::Step::Kind::Range || step.candidates.size() > most;
    if (all && step.span.commits > candidates.items.size()) {
      candidates.items.push_back(
          fmt::format("and {} more", step.span.commits - candidates.items.size()));
    }
    blocks.emplace_back(std::move(candidates));
  }
}

void add_range(const model::Report& report, const model::Step& step, std::size_t most,
               Blocks& blocks) {
  blocks.emplace_back(Paragraph{fmt::format(
      "The cause is one of the {} in {}. The search cannot tell which, because all but the newest "
      "of them fail to build or run. `culprit narrow` tries to make them work.",
      support::count_of(step.span.commits, "commit"),
      range_of(step.span.before, step.span.after))});
  add_candidates(report, step, most, blocks);
  for (const model::CommitId& merge : step.merged_by) {
    blocks.emplace_back(Paragraph{"They were merged by " + cite(report, merge) + "."});
  }
}

std::string describe_bad_runs(const model::Report& report, const model::Step& step) {
  const model::BadRuns& runs = *step.bad_runs;
  if (runs.failure == model::Outcome::Timeout && runs.after.rate() == 1) {
    return fmt::format("from {} to over {}", support::format_duration(runs.usual),
                       support::format_duration(runs.slow));
  }
  return fmt::format("{} from {} to {}", measure_of(report, step).name, share(runs.before.rate()),
                     share(runs.after.rate()));
}

void add_slow_runs(const model::Report& report, const model::Step& step, Blocks& blocks) {
  const model::BadRuns& runs = *step.bad_runs;
  const std::string unit = metric_named(report, step.span.metric).unit;
  blocks.emplace_back(Paragraph{fmt::format(
      "This is a change of the mean. Most runs give about {}, and some {}: {} from this commit on, "
      "and {} before it.",
      quantity(runs.usual, unit), quantity(runs.slow, unit), share_of_runs(runs.after),
      share_of_runs(runs.before))});
}

Table sweep_table(const model::Report& report, const model::Step& step) {
  const std::string unit = metric_named(report, step.span.metric).unit;
  Table table{.head = {swept_metric(step) + " at", "Before", "After", "Change", "Step"},
              .alignment = "lrrrl",
              .origin = 0};
  for (const auto& [point, difference, is_step] : step.sweep) {
    table.rows.push_back(
        {.cells = {point, quantity(difference.before, unit), quantity(difference.after, unit),
                   size_of(difference, unit), is_step ? "yes" : "not found"},
         .tone = is_step ? tone_of(difference) : Tone::Neutral,
         .bar = Bar{0, difference.change.value_or(0)}});
  }
  fit_bars(table);
  return table;
}

void add_remarks(const model::Step& step, std::size_t most, Blocks& blocks) {
  if (step.kind == model::Step::Kind::Interaction) {
    blocks.emplace_back(
        Paragraph{"Each parent of this merge is fine. The change appears only when their work "
                  "comes together, or in how the merge resolved a conflict."});
  }
  if (step.span.side == model::Side::Old) {
    blocks.emplace_back(Paragraph{
        fmt::format("This is on the old end's branch only. The new end is {} for lacking it.",
                    step.span.difference.regression ? "worse" : "better")});
  }
  if (!step.config_changes.empty()) {
    blocks.emplace_back(Paragraph{"It changes the build's configuration:"});
    blocks.emplace_back(Bullets{at_most(step.config_changes, most)});
  }
  if (step.earlier) {
    blocks.emplace_back(Paragraph{
        "This was found before the present old end, so it is not in the graph or the sum."});
  }
  if (!step.span.closed.empty()) {
    blocks.emplace_back(Paragraph{step.span.closed});
  }
  if (step.accepted) {
    blocks.emplace_back(
        Paragraph{step.accepted->empty() ? "Accepted." : "Accepted: " + *step.accepted});
  }
}

void add_proof(const model::Report& report, const Culprit& culprit, std::size_t most,
               Blocks& blocks) {
  const model::Step& largest = culprit.largest();
  std::ranges::move(describe_counters(largest.counters, std::min<std::size_t>(most / 2, 15)),
                    std::back_inserter(blocks));
  Bullets trials;
  for (const model::Step* step : culprit.steps) {
    for (const model::Verification& verification : step->verifications) {
      std::string text = describe_trial(measure_of(report, *step), verification);
      if (std::ranges::find(trials.items, text) == trials.items.end()) {
        trials.items.push_back(std::move(text));
      }
    }
  }
  if (!trials.items.empty()) {
    blocks.emplace_back(Heading{"Reverts and fixes that were tried"});
    blocks.emplace_back(std::move(trials));
  }
  const auto add_under = [&](std::string heading, Blocks more) {
    blocks.emplace_back(Heading{std::move(heading)});
    std::ranges::move(more, std::back_inserter(blocks));
  };
  if (largest.layouts) {
    add_under("Other layouts of the code", describe_layouts(*largest.layouts));
  }
  const auto narrowed = std::ranges::find_if(
      culprit.steps, [](const model::Step* step) { return step->narrowing.has_value(); });
  if (narrowed != culprit.steps.end()) {
    add_under("The part that does it", describe_narrowing(*(*narrowed)->narrowing, most));
  }
  const auto profiled = std::ranges::find_if(culprit.steps, [](const model::Step* step) {
    return !step->profile.empty() || !step->profile_method.empty();
  });
  if (profiled != culprit.steps.end()) {
    add_under("What the profiles show",
              describe_profile(**profiled, std::min<std::size_t>(most / 2, 15)));
  }
}

}  // namespace

std::string verdict_on(const model::Report& report, const Culprit& culprit) {
  std::vector<std::string> sizes;
  for (const model::Step* step : culprit.steps) {
    const model::Metric metric = metric_named(report, step->span.metric);
    sizes.push_back(step->bad_runs && step->bad_runs->failure
                        ? describe_bad_runs(report, *step)
                        : metric.name + " " + size_of(step->span.difference, metric.unit));
  }
  return fmt::format("{}: {}{}", fmt::join(at_most(std::move(sizes), 3), ", "),
                     culprit.tone() == Tone::Worse ? "a regression" : "an improvement",
                     id_suffix(culprit.largest().span.id));
}

Blocks account_of(const model::Report& report, const Culprit& culprit, std::size_t most) {
  Table sizes{.head = {"Metric", "Change", "Interval", "Before", "After", "Confidence"},
              .alignment = "lrrrrr"};
  for (const model::Step* step : culprit.steps) {
    const model::Metric metric = metric_named(report, step->span.metric);
    const model::Difference& difference = step->span.difference;
    sizes.rows.push_back(
        {.cells = {metric.name, size_of(difference, metric.unit), interval_of(difference),
                   quantity(difference.before, metric.unit),
                   quantity(difference.after, metric.unit), chance(step->confidence)},
         .tone = difference.regression ? Tone::Worse : Tone::Better});
  }
  Blocks blocks{std::move(sizes)};
  for (const model::Step* swept : culprit.sweeps()) {
    blocks.emplace_back(sweep_table(report, *swept));
  }
  const model::Step& step = culprit.largest();
  if (step.kind == model::Step::Kind::Range) {
    add_range(report, step, most, blocks);
  } else {
    add_commit(report, step, most, blocks);
  }
  if (step.kind == model::Step::Kind::Merge) {
    blocks.emplace_back(
        Paragraph{fmt::format("This merge of {} brought the step in. Which of them made it is not "
                              "decided; the candidates are:",
                              support::count_of(step.span.commits - 1, "commit"))});
    add_candidates(report, step, most, blocks);
  }
  if (step.branch) {
    blocks.emplace_back(Paragraph{fmt::format(
        "The branch that {} merged, taken as a whole: {}.", step.merged_by.back().brief(),
        describe_change(metric_named(report, step.span.metric), *step.branch))});
  }
  if (step.bad_runs) {
    add_slow_runs(report, step, blocks);
  }
  add_remarks(step, most, blocks);
  add_proof(report, culprit, most, blocks);
  const model::Commit* commit = find_commit(report, step.span.after);
  if (report.setup.system == "linux" && commit != nullptr && culprit.tone() == Tone::Worse &&
      step.is_one_commit() && step.span.closed.empty() && step.span.side != model::Side::Old) {
    blocks.emplace_back(
        Verbatim{Verbatim::Kind::Trailer, {"Fixes: " + cite(report, step.span.after)}});
  }
  return blocks;
}

Blocks account_of_failure(const model::Report& report, const model::Step& step, std::size_t most) {
  Blocks blocks;
  if (step.bad_runs->failure == model::Outcome::Timeout) {
    blocks.emplace_back(
        Paragraph{"That is a regression, " + describe_bad_runs(report, step) + "."});
  }
  add_commit(report, step, most, blocks);
  add_proof(report, {.steps = {&step}}, most, blocks);
  return blocks;
}

std::string share_of_runs(const model::FailureCount& count) {
  return fmt::format("{} of {} ({:.0f}%)", count.failed, support::count_of(count.runs, "run"),
                     100 * count.rate());
}

std::string reproduction_of(const model::Report& report, const Culprit& culprit) {
  const model::Span& span = culprit.largest().span;
  std::string line = fmt::format("culprit compare {} {}", span.before.brief(), span.after.brief());
  for (const std::string& word : report.compare_options) {
    line += " " + vm::shell_quote(word);
  }
  return line;
}

std::string describe_trial(const model::Metric& metric, const model::Verification& verification) {
  if (!verification.difference) {
    return fmt::format("{}: no figure, because {}", verification.trial, verification.problem);
  }
  const std::string outcome =
      tone_of(*verification.difference) == Tone::Neutral
          ? "That is within noise: nothing was shown to come back."
          : fmt::format("That {} {:.0f}% of the step.",
                        verification.recovered < 0 ? "adds another" : "takes back",
                        100 * std::abs(verification.recovered));
  return fmt::format("{}: {}. {}", verification.trial,
                     describe_change(metric, *verification.difference), outcome);
}

}  // namespace culprit::report
