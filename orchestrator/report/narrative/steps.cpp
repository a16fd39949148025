#include <fmt/format.h>

#include <algorithm>

#include "report/narrative/narrative.h"
#include "support/text.h"
#include "vm/host/process.h"

namespace culprit::report {
namespace {

std::string first_lines(const std::string& text, std::size_t most) {
  std::vector<std::string> lines;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find('\n', start), text.size());
    lines.emplace_back(fitting(std::string_view(text).substr(start, end - start), 500));
    start = end + 1;
  }
  if (lines.size() > most + 1) {
    const std::size_t rest = lines.size() - most;
    lines.resize(most);
    lines.push_back(fmt::format("[{}]", support::count_of(rest, "more line")));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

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
      "The cause is one of the {} in {}. Those before the last cannot be tested, so the search "
      "cannot narrow it further.",
      support::count_of(step.span.commits, "commit"),
      range_of(step.span.before, step.span.after))});
  add_candidates(report, step, most, blocks);
  for (const model::CommitId& merge : step.merged_by) {
    blocks.emplace_back(Paragraph{"They were merged by " + cite(report, merge) + "."});
  }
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
  Bullets trials;
  for (const model::Step* step : culprit.steps) {
    for (const model::Verification& verification : step->verifications) {
      std::string text = describe_trial(metric_named(report, step->span.metric), verification);
      if (std::ranges::find(trials.items, text) == trials.items.end()) {
        trials.items.push_back(std::move(text));
      }
    }
  }
  if (!trials.items.empty()) {
    blocks.emplace_back(Paragraph{"Tried on the new end:"});
    blocks.emplace_back(std::move(trials));
  }
  const auto profiled = std::ranges::find_if(culprit.steps, [](const model::Step* step) {
    return !step->profile.empty() || !step->profile_method.empty();
  });
  if (profiled != culprit.steps.end()) {
    std::ranges::move(describe_profile(**profiled, std::min<std::size_t>(most / 2, 15)),
                      std::back_inserter(blocks));
  }
}

}  // namespace

std::string verdict_on(const model::Report& report, const Culprit& culprit) {
  std::vector<std::string> sizes;
  for (const model::Step* step : culprit.steps) {
    const model::Metric metric = metric_named(report, step->span.metric);
    sizes.push_back(metric.name + " " + size_of(step->span.difference, metric.unit));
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
  add_remarks(step, most, blocks);
  add_proof(report, culprit, most, blocks);
  const model::Commit* commit = find_commit(report, step.span.after);
  if (report.setup.system == "linux" && commit != nullptr && culprit.tone() == Tone::Worse &&
      step.kind != model::Step::Kind::Range && step.kind != model::Step::Kind::Merge &&
      step.span.side != model::Side::Old) {
    blocks.emplace_back(
        Verbatim{Verbatim::Kind::Trailer, {"Fixes: " + cite(report, step.span.after)}});
  }
  return blocks;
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

Blocks describe_profile(const model::Step& step, std::size_t most) {
  if (step.profile.empty()) {
    return {Paragraph{"No function stands out in the profiles. " + step.profile_method}};
  }
  Table table{
      .head = {"Function", "File", "Before", "After", "Gain"}, .alignment = "llrrr", .origin = 0};
  bool any_touched = false;
  bool any_unsure = false;
  for (const model::FunctionTime& function : step.profile) {
    const double gain = function.after - function.before;
    const bool unsure = std::abs(gain) < function.margin;
    constexpr std::size_t rows_for_noise = 4;
    if (table.rows.size() == most || (unsure && table.rows.size() >= rows_for_noise)) {
      break;
    }
    const Tone direction = gain > 0 ? Tone::Worse : Tone::Better;
    any_touched = any_touched || function.touched;
    any_unsure = any_unsure || unsure;
    table.rows.push_back({.cells = {function.name, function.file + (function.touched ? " *" : ""),
                                    fmt::format("{:.1f}%", 100 * function.before),
                                    fmt::format("{:.1f}%", 100 * function.after),
                                    unsure ? "(" + support::format_change(gain) + ")"
                                           : support::format_change(gain)},
                          .tone = unsure ? Tone::Neutral : direction,
                          .bar = Bar{0, gain}});
  }
  fit_bars(table);
  std::string key = any_touched ? "* The commit changed this file. " : "";
  key += any_unsure ? "Gains in brackets are within the noise of sampling. " : "";
  Blocks blocks{Paragraph{"Where the time went, in shares of the parent's whole run:"},
                std::move(table)};
  if (!key.empty() || !step.profile_method.empty()) {
    blocks.emplace_back(Paragraph{key + step.profile_method});
  }
  return blocks;
}

}  // namespace culprit::report
