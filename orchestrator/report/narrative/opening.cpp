#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "report/graph/staircase.h"
#include "report/narrative/narrative.h"
#include "support/text.h"

namespace culprit::report {
namespace {

std::string dated(const model::Report& report, const model::CommitId& id) {
  const model::Commit* commit = find_commit(report, id);
  return commit ? fmt::format("{} ({})", id.brief(), support::format_date(commit->committed_at))
                : id.brief();
}

std::string describe_total(const model::MetricReport& each) {
  if (!each.total) {
    return each.metric.name + ": not measured at both ends";
  }
  const Tone tone = tone_of(*each.total);
  return fmt::format("{}: {}{}", describe_change(each.metric, *each.total),
                     tone == Tone::Neutral ? "within noise" : name_of(tone),
                     each.metric.bisect ? "" : " (recorded, not searched)");
}

/// Such as "2 regressions" and "a slow creep".
std::vector<std::string> findings_in(const model::Report& report, const std::string& metric) {
  std::vector<std::string> found;
  const auto count = [&](const auto& findings, std::string_view noun, std::optional<bool> worse) {
    const auto how_many = std::ranges::count_if(findings, [&](const auto& finding) {
      return finding.span.metric == metric &&
             (!worse || worse == finding.span.difference.regression);
    });
    if (how_many > 0) {
      found.push_back(support::count_of(static_cast<std::size_t>(how_many), noun));
    }
  };
  count(report.steps, "regression", true);
  count(report.steps, "improvement", false);
  count(report.undecided, "undecided change", std::nullopt);
  if (std::ranges::count(report.gradual, metric, &model::Span::metric) > 0) {
    found.emplace_back("a slow creep");
  }
  return found;
}

std::string with_total(const model::MetricReport& each, const std::string& findings) {
  // A large figure would be taken for the news.
  if (each.total && tone_of(*each.total) == Tone::Neutral &&
      std::abs(each.total->change.value_or(0)) > 2 * each.metric.threshold) {
    return fmt::format("{} within noise, {}", each.metric.name, findings);
  }
  return each.total ? fmt::format("{} {}, {}", each.metric.name,
                                  size_of(*each.total, each.metric.unit), findings)
                    : findings;
}

/// A clause for the leading metric, and for the next few in which anything was found.
std::vector<std::string> describe_metrics(const model::Report& report) {
  constexpr std::size_t most_named = 3;
  const model::MetricReport* leading = leading_metric(report);
  std::vector<std::string> clauses;
  for (const model::MetricReport& each : report.metrics) {
    if (const auto found = findings_in(report, each.metric.name); !found.empty()) {
      clauses.insert(&each == leading ? clauses.begin() : clauses.end(),
                     each.total ? with_total(each, listed(found))
                                : fmt::format("{} in {}", listed(found), each.metric.name));
    }
  }
  if (clauses.size() > most_named) {
    const std::size_t more = clauses.size() - most_named;
    clauses.resize(most_named);
    clauses.push_back("changes in " + support::count_of(more, "more metric"));
  }
  return clauses;
}

std::vector<std::string> describe_new_end(const model::Report& report) {
  std::vector<std::string> found;
  for (const model::FailedStretch& failure : report.failures) {
    std::string what = failure.within ? "a new end that fails now and then" : "a broken new end";
    if (!failure.metric.empty()) {
      what = "a new end without " + failure.metric;
    } else if (failure.kind == model::Outcome::Timeout && !failure.within) {
      what = "a regression past the timeout";
    }
    if (failure.reaches_new_end && std::ranges::count(found, what) == 0) {
      found.push_back(what);
    }
  }
  return found;
}

std::string outcome_of_test(const model::Report& report) {
  const auto bad = std::ranges::find_if(report.failures, &model::FailedStretch::reaches_new_end);
  if (bad == report.failures.end()) {
    return report.finished ? "the test does not fail at the new end" : "no bad commit";
  }
  if (bad->first == report.old_end) {
    return "the test fails at the old end too";
  }
  if (bad->first_is_exact) {
    return "the first bad commit is " + cite(report, bad->first);
  }
  return fmt::format("the first bad commit is {} or {} before it", cite(report, bad->first),
                     report.finished ? "a skipped one" : "one");
}

std::string describe_progress(const model::Report& report) {
  std::string text = fmt::format("This search is not finished; \"culprit {}\" goes on with it.",
                                 report.nightly ? "nightly" : "run");
  if (report.remaining && report.remaining->builds + report.remaining->runs >= 1) {
    const auto whole = [](double count) { return static_cast<std::size_t>(std::lround(count)); };
    text += fmt::format(" It will take about {} and {} more.",
                        support::count_of(whole(report.remaining->builds), "build"),
                        support::count_of(whole(report.remaining->runs), "run"));
  }
  return text;
}

void add_not_reproduced(const model::Report& report, Blocks& blocks) {
  blocks.emplace_back(Paragraph{fmt::format(
      "Not reproduced here: the ends do not differ {}, so the search stopped. Likely causes:",
      report.expected ? "by the expected " + share(std::abs(*report.expected)) : "as expected")});
  Bullets causes;
  if (report.setup.instruction_clock) {
    causes.items.emplace_back(
        "The instruction clock cannot see the cost of caches, TLBs or speculation. "
        "Try clock = \"real\".");
  }
  causes.items.insert(
      causes.items.end(),
      {"The machine differs from the one where it was seen: the CPU model and its mitigations, "
       "emulation in place of KVM, the number of CPUs, the disk or the network card.",
       "The build differs: its configuration, its compiler, or a userland that is not rebuilt.",
       "The workload does not reach the slow path, or is too short or too small to feel it.",
       "The change lies outside this range."});
  blocks.emplace_back(std::move(causes));
}

}  // namespace

std::string headline(const model::Report& report) {
  const std::string range = with_brief_hashes(report.range);
  const model::MetricReport* leading = leading_metric(report);
  const auto after_total = [&](const std::string& words) {
    return leading != nullptr ? with_total(*leading, words) : words;
  };
  std::vector<std::string> clauses = describe_metrics(report);
  const std::string trouble = listed(describe_new_end(report));
  if (report.setup.system == "test") {
    clauses = {outcome_of_test(report)};
  } else if (report.not_reproduced) {
    clauses = {after_total("not reproduced here")};
  } else if (clauses.empty()) {
    const std::string nothing =
        report.blind_spot.empty() ? "no step" : "no step, but " + report.blind_spot;
    clauses = {after_total(trouble.empty() ? nothing : trouble)};
  } else if (!trouble.empty()) {
    clauses.push_back(trouble);
  }
  return fmt::format("{}{}{}", range.empty() ? "" : shortened(range, 100) + ": ",
                     fmt::join(clauses, "; "),
                     report.finished || report.not_reproduced ? "" : " so far");
}

std::string describe_ends(const model::Report& report) {
  if (report.length < 2) {
    return "Nothing has been measured yet.";
  }
  std::string text =
      fmt::format("From {} to {}, over {}", dated(report, report.old_end),
                  dated(report, report.new_end), support::count_of(report.length - 1, "commit"));
  if (report.merge_base) {
    text += " on two branches that part at " + dated(report, *report.merge_base);
  }
  return text + (report.metrics.empty() ? "." : ":");
}

Blocks caveats(const model::Report& report) {
  Blocks blocks;
  if (report.not_reproduced) {
    add_not_reproduced(report, blocks);
  } else if (!report.finished) {
    blocks.emplace_back(Paragraph{describe_progress(report)});
  } else if (report.steps.empty() && report.setup.system != "test") {
    blocks.emplace_back(Paragraph{"No commit was shown to make a step as large as the threshold."});
  }
  if (report.environment_moved_at) {
    blocks.emplace_back(Paragraph{fmt::format(
        "The build environment has changed: commits that were built before {} measure differently "
        "when they are built again. The cause lies outside the repository, such as a library or a "
        "tool. Only builds since then are compared.",
        support::format_time(*report.environment_moved_at))});
  }
  return blocks;
}

Blocks opening(const model::Report& report) {
  Blocks blocks{Paragraph{describe_ends(report)}};
  Bullets totals;
  std::ranges::transform(report.metrics, std::back_inserter(totals.items), describe_total);
  if (!totals.items.empty()) {
    blocks.emplace_back(std::move(totals));
  }
  std::ranges::move(caveats(report), std::back_inserter(blocks));
  return blocks;
}

}  // namespace culprit::report
