#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "model/mapped.h"
#include "report/graph/waterfall.h"
#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

std::string describe_span(const model::Report& report, const model::Span& span) {
  return describe_change(metric_named(report, span.metric), span.difference) + id_suffix(span.id);
}

std::string describe_place(const model::Report& report, const model::Span& span) {
  const std::string side = span.side == model::Side::Old ? " on the old end's branch" : "";
  if (span.commits == 1) {
    return "at " + cite(report, span.after) + side;
  }
  return fmt::format("in the {} of {}{}", support::count_of(span.commits, "commit"),
                     range_of(span.before, span.after), side);
}

std::string describe_openness(const model::Undecided& open) {
  using Reason = model::OpenStep::Reason;
  const std::string cost = open.more_runs == 0
                               ? ""
                               : fmt::format(" Deciding would take about {}.",
                                             support::count_of(open.more_runs, "more run"));
  if (open.reason == Reason::Builds) {
    return "Some builds of these commits differ like this and others do not, so none is blamed.";
  }
  if (open.reason == Reason::Settings) {
    return "The build settings change here too, and no commit works under both, so the cause may "
           "be "
           "the settings or a commit. None is blamed.";
  }
  if (open.reason == Reason::Rounding) {
    return "The figure's last digit could make this by turning over, so no commit is blamed. Make "
           "the workload print more digits, or run longer.";
  }
  if (open.reason == Reason::Noise) {
    return "The noise is too large to decide." + cost;
  }
  return (open.reason == Reason::NotAsked ? "It was left out by --only or --top."
                                          : "The search has not settled it yet.") +
         cost;
}

Section undecided_section(const model::Report& report) {
  Section section{.title = "Undecided"};
  for (const model::Undecided& open : report.undecided) {
    section.blocks.emplace_back(
        Paragraph{fmt::format("{}, {}. {}", describe_span(report, open.span),
                              describe_place(report, open.span), describe_openness(open))});
    Table candidates{.head = {"Candidate", "Chance"}, .alignment = "lr", .origin = 0};
    for (const model::Undecided::Suspect& suspect : open.candidates) {
      const model::Commit* commit = find_commit(report, suspect.after);
      const bool single =
          commit != nullptr && std::ranges::count(commit->parents, suspect.before) > 0;
      candidates.rows.push_back(
          {.cells = {single ? cite(report, suspect.after) : range_of(suspect.before, suspect.after),
                     chance(suspect.chance)},
           .tone = Tone::Open,
           .bar = Bar{0, suspect.chance}});
    }
    if (!candidates.rows.empty()) {
      section.blocks.emplace_back(std::move(candidates));
    }
  }
  return section;
}

/// Without blocks if there are no items.
Section list_section(std::string title, std::string introduction, std::vector<std::string> items) {
  Section section{.title = std::move(title)};
  if (!items.empty()) {
    if (!introduction.empty()) {
      section.blocks.emplace_back(Paragraph{std::move(introduction)});
    }
    section.blocks.emplace_back(Bullets{std::move(items)});
  }
  return section;
}

std::string describe_placed(const model::Report& report, const model::Span& span) {
  return describe_span(report, span) + ", " + describe_place(report, span) +
         (span.closed.empty() ? "" : ". " + span.closed);
}

Section minor_section(const model::Report& report) {
  auto items = mapped(report.minor_steps,
                      [&](const model::Step& step) { return describe_placed(report, step.span); });
  return list_section("Minor steps", "These are real, but smaller than the threshold.",
                      std::move(items));
}

Section gradual_section(const model::Report& report) {
  auto items = mapped(report.gradual,
                      [&](const model::Span& span) { return describe_placed(report, span); });
  return list_section("Creep", "Here many small changes add up, and no one commit is to blame.",
                      std::move(items));
}

std::string describe_counted_failure(const model::Report& report,
                                     const model::FailedStretch& failure) {
  std::string text =
      fmt::format("From {} to {}, {} {}{}.", cite(report, failure.first), failure.last.brief(),
                  share_of_runs(*failure.within), failed_how(failure),
                  failure.before ? "; before it, " + share_of_runs(*failure.before) : "");
  text += failure.first_is_exact ? "" : " The trouble may start earlier.";
  return text + (failure.reaches_new_end ? " The new end still has it." : "");
}

std::string describe_breakage(const model::Report& report, const model::FailedStretch& failure) {
  std::string text =
      failure.first == failure.last
          ? fmt::format("{} {}.", cite(report, failure.first), failed_how(failure.kind))
          : fmt::format("In the {} from {} to {}, those that were tried {}.",
                        support::count_of(failure.commits, "commit"), cite(report, failure.first),
                        failure.last.brief(), failed_how(failure.kind));
  text += failure.first_is_exact ? " The commit before works." : " The trouble may start earlier.";
  return text + (failure.reaches_new_end ? " The new end is still broken." : "");
}

std::string describe_failure(const model::Report& report, const model::FailedStretch& failure) {
  std::string text = failure.within ? describe_counted_failure(report, failure)
                                    : describe_breakage(report, failure);
  text += failure.closed.empty() ? "" : " " + failure.closed;
  return failure.id.empty() ? text : failure.id + ": " + text;
}

Section failure_section(const model::Report& report) {
  Section section{.title = "Commits that fail"};
  for (const model::FailedStretch& failure : report.failures) {
    section.blocks.emplace_back(Paragraph{describe_failure(report, failure)});
    if (!failure.reason.empty()) {
      section.blocks.emplace_back(Quote{std::string(fitting(failure.reason, 600))});
    }
    if (!failure.last_reason.empty()) {
      section.blocks.emplace_back(Paragraph{failure.last.brief() + " fails with other words:"});
      section.blocks.emplace_back(Quote{std::string(fitting(failure.last_reason, 600))});
    }
    // A breakage that was mended is no regression, and only stands in the search's way.
    if (failure.step && (failure.reaches_new_end || failure.kind == model::Outcome::Timeout)) {
      std::ranges::move(account_of_failure(report, *failure.step, 10),
                        std::back_inserter(section.blocks));
    }
  }
  if (!report.failures.empty()) {
    section.blocks.emplace_back(Paragraph{"To read the whole log of such a commit:"});
    section.blocks.emplace_back(
        Verbatim{.lines = {"culprit log " + report.failures.front().first.brief()}});
  }
  return section;
}

Section unexplained_section(const model::Report& report) {
  std::vector<std::string> items;
  for (const model::MetricReport& metric : report.metrics) {
    for (const model::Span& span : metric.unexplained) {
      items.push_back(describe_placed(report, span));
    }
  }
  return list_section("Unexplained",
                      "More than the threshold is left once all findings are taken out. No step "
                      "was found in it, and most of it arose here:",
                      report.finished ? std::move(items) : std::vector<std::string>());
}

Section switch_section(const model::Report& report) {
  std::vector<std::string> items;
  for (const model::SettingsSwitch& each : report.switches) {
    const auto effects =
        mapped(each.effects, [&](const model::Span& span) { return describe_span(report, span); });
    items.push_back(fmt::format(
        "At {}: {}. {}", each.commit.brief(), each.description,
        effects.empty() ? "No step was found there."
                        : fmt::format("The settings alone make {}.", fmt::join(effects, "; "))));
  }
  return list_section("Changes of build settings", "", std::move(items));
}

Section machine_section(const model::Report& report) {
  auto items = mapped(report.machine_shifts, [](const model::MachineShift& shift) {
    return fmt::format("{} {} between {} and {}", shift.metric, change(shift.change),
                       support::format_time(shift.from), support::format_time(shift.until));
  });
  return list_section("The machine moved",
                      "The same builds gave different figures at different times. The search "
                      "allowed for this, and blames no commit for it.",
                      std::move(items));
}

/// "1.2%", or "0.4% to 3%".
std::string range_of_shares(const std::vector<const model::MetricReport*>& metrics,
                            double model::MetricReport::* field) {
  const auto [low, high] = std::ranges::minmax(metrics, {}, field);
  const std::string least = share(low->*field);
  return least == share(high->*field) ? least : least + " to " + share(high->*field);
}

/// One item for all the searched metrics that are judged alike.
std::vector<std::string> describe_metric_rules(const model::Report& report) {
  std::map<std::string, std::vector<const model::MetricReport*>> by_rule;
  for (const model::MetricReport& each : report.metrics) {
    const model::Metric& metric = each.metric;
    if (metric.bisect && each.total) {
      by_rule[fmt::format(
                  "{} is better, and a step counts from {}{}",
                  metric.higher_is_better ? "higher" : "lower", share(metric.threshold),
                  metric.min_change > 0 ? " and " + quantity(metric.min_change, metric.unit) : "")]
          .push_back(&each);
    }
  }
  std::vector<std::string> items;
  for (const auto& [rule, metrics] : by_rule) {
    const auto names =
        mapped(metrics, [](const model::MetricReport* each) { return each->metric.name; });
    items.push_back(
        fmt::format("{}: {}. {} by {} between runs and by {} between neighbouring commits.",
                    listed(names), rule, names.size() == 1 ? "It varies" : "They vary",
                    range_of_shares(metrics, &model::MetricReport::noise),
                    range_of_shares(metrics, &model::MetricReport::jitter)));
  }
  return items;
}

Section method_section(const model::Report& report) {
  std::vector<std::string> items = describe_setup(report.setup);
  std::ranges::move(describe_metric_rules(report), std::back_inserter(items));
  if (report.setup.system == "test") {
    items.push_back(fmt::format("Cost: {}, which took {}.",
                                support::count_of(report.cost.builds, "test"),
                                support::format_duration(report.cost.seconds)));
    return list_section("Method", "", std::move(items));
  }
  if (report.builds_repeat) {
    items.emplace_back(
        *report.builds_repeat
            ? "Builds repeat byte for byte, so building again without caches confirms a step."
            : "Builds do not repeat byte for byte, so each step was confirmed with "
              "several fresh builds of both commits.");
  }
  if (report.builds_repeat == false && !report.differing_files.empty()) {
    items.push_back(fmt::format("The files that differ from build to build: {}.",
                                support::first_few(report.differing_files)));
  }
  items.push_back(fmt::format("Intervals are at {} confidence.", share(report.confidence)));
  if (report.longest_unmeasured > 0) {
    items.push_back(fmt::format(
        "The longest unmeasured stretch is {}.{}",
        support::count_of(report.longest_unmeasured, "commit"),
        report.longest_unmeasured > 1 ? " Steps that cancel within it would not be seen." : ""));
  }
  items.push_back(describe_cost(report.cost));
  return list_section("Method", "", std::move(items));
}

}  // namespace

std::string_view failed_how(model::Outcome kind) {
  switch (kind) {
    case model::Outcome::Build:
      return "did not build";
    case model::Outcome::Boot:
      return "did not boot";
    case model::Outcome::Panic:
      return "panicked";
    case model::Outcome::Timeout:
      return "timed out";
    case model::Outcome::Transfer:
      return "could not be measured, as culprit's own part failed";
    case model::Outcome::Test:
      return "failed the test";
    default:
      return "failed the workload";
  }
}

std::string failed_how(const model::FailedStretch& failure) {
  return failure.metric.empty() ? std::string(failed_how(failure.kind))
                                : "gave no figure for " + failure.metric;
}

std::vector<std::string> describe_setup(const model::Setup& setup) {
  std::vector<std::string> items;
  std::vector<std::string> build;
  build.reserve(setup.build.size());
  for (const auto& [what, words] : setup.build) {
    build.push_back(what + " " + shortened(words, 200));
  }
  if (!build.empty()) {
    items.push_back(fmt::format("Built with: {}.", fmt::join(build, "; ")));
  }
  if (!setup.variant.empty()) {
    items.push_back("Variant: " + setup.variant + ".");
  }
  if (!setup.workload.empty()) {
    items.push_back((setup.system == "test" ? "Test: " : "Workload: ") +
                    shortened(setup.workload, 300) + ".");
  }
  if (!setup.machine.empty()) {
    items.push_back("Machine: " + setup.machine + ".");
  }
  if (setup.instruction_clock) {
    items.emplace_back(
        "Times come from the instruction clock. It sees extra instructions, but not the cost of "
        "caches, TLBs or speculation, so real hardware may differ.");
  }
  return items;
}

std::string describe_cost(const model::Cost& cost) {
  return fmt::format(
      "Cost: {} and {}{}.", support::count_of(cost.builds, "build"),
      support::count_of(cost.runs, "run"),
      cost.seconds >= 1 ? ", which took " + support::format_duration(cost.seconds) : "");
}

Section sums(const model::Report& report) {
  constexpr std::size_t ends_and_remainder = 3;
  Section section{.title = "How it adds up"};
  for (const model::MetricReport& each : report.metrics) {
    auto table = waterfall(report, each);
    if (table && table->rows.size() > ends_and_remainder) {
      section.blocks.emplace_back(std::move(*table));
    }
  }
  return section;
}

Section suspects_section(const model::Report& report) {
  auto items = mapped(report.suspects, [&](const model::Suspect& suspect) {
    return fmt::format("{} {}{}.", cite(report, suspect.commit), suspect.reason,
                       report.metrics.size() > 1 ? " (" + suspect.metric + ")" : "");
  });
  return list_section("Suspects",
                      "These are guesses from profiles, likeliest first. None has been shown to "
                      "make a step, and most are innocent.",
                      std::move(items));
}

std::vector<Section> closing(const model::Report& report) {
  std::vector<Section> sections{undecided_section(report),
                                suspects_section(report),
                                gradual_section(report),
                                unexplained_section(report),
                                minor_section(report),
                                failure_section(report),
                                switch_section(report),
                                machine_section(report),
                                list_section("Notes", "", report.notes),
                                method_section(report)};
  std::erase_if(sections, [](const Section& section) { return section.blocks.empty(); });
  return sections;
}

}  // namespace culprit::report
