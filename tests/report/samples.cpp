#include "samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

namespace culprit::testing {
namespace {

constexpr std::int64_t first_date = 1'470'000'000;

model::Difference sample_difference(double before, double after) {
  model::Difference difference{.before = before, .after = after, .regression = after > before};
  if (before != 0) {
    difference.change = after / before - 1;
    difference.interval = {after / before * 0.988 - 1, after / before * 1.012 - 1};
  }
  return difference;
}

/// Builds a report whose levels, runs and steps agree.
class Story {
 public:
  explicit Story(std::size_t last) : last_(last) {
    report.finished = true;
    report.range = "v8.0..v9.0";
    report.old_end = sample_commit(0);
    report.new_end = sample_commit(last);
    report.length = last + 1;
    report.setup = {"linux", "QEMU (kvm), 8 CPUs, 4 GiB", "release-build", false,
                    "https://forge.example/commit/{commit}"};
    measure(0);
    measure(last);
  }

  void metric(const std::string& name, double start) {
    report.metrics.push_back({.metric = {name, "s"}, .noise = 0.012, .jitter = 0.004});
    levels_[name][0] = start;
  }

  model::Commit& measure(std::size_t position) {
    measured_.insert(position);
    return mention(position);
  }

  model::Commit& mention(std::size_t position) {
    points_.insert(position);
    const model::Commit commit{
        .id = sample_commit(position),
        .parents = {sample_commit(position - 1)},
        .author = "Sample history",
        .email = "sample@example.org",
        .committed_at = first_date + static_cast<std::int64_t>(position) * 47'000,
        .subject =
            fmt::format("drivers: tidy up part {} of the probing code for old buses", position)};
    return report.commits.emplace(commit.id, commit).first->second;
  }

  /// Changes must come in the order of history.
  model::Span change(const std::string& name, std::size_t from, std::size_t to, double level) {
    const double before = levels_[name].rbegin()->second;
    levels_[name][to] = level;
    measure(from);
    measure(to);
    return {name, sample_commit(from), sample_commit(to), to - from,
            sample_difference(before, level)};
  }

  model::Step& step(const std::string& name, std::size_t at, double level, std::size_t width = 1) {
    report.steps.push_back({.span = change(name, at - width, at, level), .confidence = 0.9976});
    model::Step& made = report.steps.back();
    for (int i = 0; i < 5; ++i) {
      made.runs_before.push_back(noisy(made.span.difference.before));
      made.runs_after.push_back(noisy(level));
    }
    return made;
  }

  model::Report finish(std::size_t stride, int repeats) {
    for (std::size_t position = 0; position < last_; position += stride) {
      measure(position);
    }
    for (const std::size_t position : points_) {
      report.points.push_back({sample_commit(position), position});
    }
    for (model::MetricReport& each : report.metrics) {
      const auto& levels = levels_[each.metric.name];
      each.total = sample_difference(levels.begin()->second, levels.rbegin()->second);
      std::int64_t run = 0;
      for (const std::size_t position : measured_) {
        const double level = std::prev(levels.upper_bound(position))->second;
        each.levels.push_back({position, level});
        for (int i = 0; i < repeats; ++i, ++run) {
          report.measurements.push_back({run + 1, "series", sample_commit(position),
                                         each.metric.name, noisy(level), 1'600'000'000 + 600 * run,
                                         "bench"});
        }
      }
    }
    std::ranges::stable_sort(report.steps, std::greater{}, [](const model::Step& each) {
      return std::abs(std::log1p(each.span.difference.change.value_or(1e9)));
    });
    report.longest_unmeasured = stride - 1;
    report.cost = {points_.size(), measured_.size() * static_cast<std::size_t>(repeats), 93'000};
    return report;
  }

  model::Report report;

 private:
  double noisy(double level) { return level * (1 + std::normal_distribution(0.0, 0.012)(random_)); }

  std::size_t last_;
  std::set<std::size_t> points_;
  std::set<std::size_t> measured_;
  std::map<std::string, std::map<std::size_t, double>> levels_;
  std::mt19937 random_{1};
};

void add_proof_to(model::Step& step) {
  step.config_changes = {"CONFIG_RETPOLINE: n -> y"};
  step.verifications = {
      {"revert of " + step.span.after.brief(), sample_difference(7900, 5790), 0.97},
      {.trial = "fix.patch", .problem = "the patch does not apply"}};
  step.profile = {{"switch_mm", "arch/x86/mm/tlb.c", 0.021, 0.242, true, 0.02},
                  {"entry_SYSCALL_64", "arch/x86/entry/entry_64.S", 0.05, 0.141, false, 0.02},
                  {"clear_page", "", 0.11, 0.118, false, 0.02}};
  step.profile_method = "From 6,000 samples of the guest's CPUs.";
  step.stacks = {{"[kernel]", {}, 0.6, 0.9},
                 {"schedule", 0, 0.2, 0.42},
                 {"switch_mm", 1, 0.021, 0.242},
                 {"entry_SYSCALL_64", 0, 0.4, 0.48},
                 {"[user space]", {}, 0.4, 0.38}};
  step.counters = {{"nr_tlb_local_flush_all", 1200, 98'000}};
}

}  // namespace

const std::string hostile_text =
    "=cmd|' /C calc'!A0 </script><b>bold</b> <img src=//x.example/i> ]]> &amp; \"q\" `t` ``` | "
    "[l](http://x.example) @someone #1 \x1b[31m\a\r\nFixes: 0 \xff\xef\xbf\xbf \u202e 漢字漢字 " +
    std::string(200, 'W');

model::CommitId sample_commit(std::size_t position) {
  model::CommitId id;
  std::ranges::generate(id.bytes, std::minstd_rand(position * 7919 + 12345));
  return id;
}

model::Report finished_report() {
  Story story(2000);
  story.metric("real", 2100);
  story.metric("sys", 4245);
  story.step("sys", 300, 4245 * 1.07);
  story.step("sys", 700, 4951).merged_by = {story.mention(701).id};
  add_proof_to(story.step("sys", 900, 4951 * 1.38));
  story.step("real", 900, 2100 * 1.15);
  model::Step& range = story.step("sys", 1200, 7174, 30);
  range.kind = model::Step::Kind::Range;
  range.candidates = {story.mention(1171).id, story.mention(1172).id};
  story.step("sys", 1500, 7174 * 1.12);
  story.step("sys", 1560, 7620);
  story.report.minor_steps.push_back({.span = story.change("sys", 1699, 1700, 7810)});
  story.change("sys", 1899, 1900, 7900);
  story.report.failures.push_back({model::Outcome::Build, sample_commit(1171),
                                   story.mention(1199).id, 29, true, false,
                                   "mm/slab.c:12:3: error: expected ';' before 'return'"});
  model::Commit& culprit = story.measure(900);
  culprit.subject = "x86/speculation: Flush the branch predictor on every context switch";
  culprit.body = "A task could steer the indirect branches of the next one.\nFlush in between.";
  culprit.files = {"arch/x86/mm/tlb.c", "arch/x86/Kconfig"};
  return story.finish(45, 3);
}

model::Report unfinished_report() {
  Story story(400);
  story.metric("sys", 10);
  story.step("sys", 40, 12).accepted = "the price of safety";
  model::Report& report = story.report;
  report.gradual = {story.change("sys", 50, 100, 12.9)};
  report.switches = {
      {sample_commit(151), "gcc 12 in place of gcc 10", {story.change("sys", 150, 151, 12)}}};
  report.undecided = {{story.change("sys", 200, 250, 13.5),
                       model::OpenStep::Reason::Noise,
                       {{story.mention(220).id, story.mention(221).id, 0.61},
                        {sample_commit(221), sample_commit(250), 0.3}},
                       120}};
  report.failures = {{model::Outcome::Panic, story.mention(390).id, sample_commit(400), 11, false,
                      true, "Kernel panic - not syncing: bad page"}};
  report.machine_shifts = {{"sys", 1'600'000'000, 1'600'003'600, -0.2}};
  report.notes = {"The new end panics, so the search ends earlier."};
  report.finished = false;
  report.remaining = {12, 40};
  report.setup.instruction_clock = true;
  return story.finish(50, 2);
}

model::Report hostile_report() {
  const std::string& text = hostile_text;
  Story story(4);
  story.metric(text, 1);
  model::Step& step = story.step(text, 2, 2);
  step.config_changes = {text};
  step.verifications = {{.trial = text, .problem = text}};
  step.profile = {{text, text, 0.1, 0.2, true}};
  step.profile_method = text;
  model::Report report = story.finish(1, 2);
  for (auto& [id, commit] : report.commits) {
    commit = {id, commit.parents, text, text, first_date, text, text, {text}};
  }
  for (model::Measurement& run : report.measurements) {
    run.host = run.series = run.label = text;
  }
  report.range = report.metrics[0].metric.unit = text;
  report.setup = {"linux", text, text, false, "javascript:alert(1)//{commit}"};
  report.notes = {text};
  report.failures = {{.first = sample_commit(3), .last = sample_commit(3), .reason = text}};
  report.switches = {{sample_commit(1), text}};
  return report;
}

model::Report extreme_report() {
  Story story(9);
  story.metric("zero", 0);
  story.metric("negative", -10);
  story.metric("thousandfold", 0.002);
  story.metric("still", 0);
  story.step("zero", 1, 3);
  story.step("negative", 5, -4);
  story.step("thousandfold", 9, 2);
  return story.finish(1, 3);
}

model::Report diverged_report() {
  Story story(100);
  story.metric("sys", 8);
  model::Span& span = story.step("sys", 20, 10).span;
  span = {"sys", span.after, span.before, 1, sample_difference(10, 8), model::Side::Old};
  span.difference.regression = true;
  story.report.merge_base = story.measure(40).id;
  return story.finish(10, 2);
}

model::Report large_report() {
  Story story(9999);
  for (const char* name : {"sys", "user", "real"}) {
    story.metric(name, 100);
  }
  for (std::size_t i = 1; i <= 20; ++i) {
    story.step("sys", 450 * i, 100 * std::pow(1.06, i));
  }
  return story.finish(1, 1);
}

model::Comparison sample_comparison() {
  model::Comparison comparison{.finished = true, .cost = {3, 48, 1900}};
  comparison.setup = {"freebsd", "QEMU (kvm), 8 CPUs, 4 GiB", "syscalls"};
  comparison.columns = {{"14.3", model::Commit{.id = sample_commit(1), .subject = "Release 14.3"}},
                        {"15.0", model::Commit{.id = sample_commit(2), .subject = "Release 15.0"}},
                        {"main", {}, model::Failure{model::Outcome::Boot, "no login prompt"}}};
  const auto add = [&](model::Metric metric, double before, double after, model::Verdict verdict) {
    const auto around = [](double centre) { return model::Interval{centre * 0.99, centre * 1.01}; };
    comparison.measurements.push_back(
        {1, "series", sample_commit(1), metric.name, before, 0, "", "14.3"});
    comparison.rows.push_back(
        {std::move(metric),
         {{8, before, around(before), {}, model::Verdict::Baseline},
          {8, after, around(after), sample_difference(before, after), verdict},
          {}}});
  };
  add({"iperf3", "Gbit/s", true}, 18.3, 16, model::Verdict::Worse);
  add({"malloc", "ops/s", true}, 41'200'000, 13'600'000, model::Verdict::Worse);
  add({"open", "ops/s", true}, 812'000, 815'000, model::Verdict::WithinNoise);
  add({"sys", "s"}, 140, 121, model::Verdict::Better);
  comparison.bisect_commands = {"culprit run 14.3..15.0"};
  return comparison;
}

model::Report merged_report() {
  model::Report report{.length = 101};
  report.metrics = {{.metric = {.name = "sys"},
                     .total = model::Difference{.before = 100, .after = 110},
                     .levels = {{0, 100}, {10, 100}, {90, 110}, {100, 110}}}};
  report.points = {{sample_commit(50), 50}};
  for (const auto& [before, after] : {std::pair(500, 1100), std::pair(1100, 550)}) {
    const std::size_t generation = report.steps.size();
    report.steps.push_back({.span = {.metric = "sys",
                                     .before = sample_commit(5000 + generation),
                                     .after = sample_commit(5001 + generation),
                                     .difference = {.before = 1.0 * before, .after = 1.0 * after}},
                            .merged_by = {sample_commit(50)},
                            .generation = generation});
  }
  report.undecided = {{.span = report.steps[0].span, .on_axis = {{94, 95}}}};
  report.measurements = {{.commit = sample_commit(50), .metric = "sys", .value = 110}};
  return report;
}

model::Overview sample_overview() {
  constexpr std::int64_t start = 1'500'000'000;
  constexpr std::int64_t day = 86'400;
  model::Job job{.config = "nightly.toml",
                 .watch = {365,
                           start + (364 * day),
                           {{"F1", "sys +20.0%", sample_commit(200), start + (200 * day)}}}};
  job.trends = {{.metric = {.name = "sys", .unit = "s"}}};
  for (std::size_t night = 0; night < 365; ++night) {
    const double value = night < 200 ? 100 : 120;
    job.trends[0].tips.push_back({sample_commit(night),
                                  start + (static_cast<std::int64_t>(night) * day),
                                  night < 100 ? "a" : "b", value, value});
  }
  model::Overview overview{std::vector(10, job)};
  model::Job& hostile = overview.jobs.front();
  hostile.config = hostile.trends[0].metric.name = hostile.watch.open[0].text = hostile_text;
  hostile.alerts = {hostile_text};
  return overview;
}

std::map<std::string, model::Report> sample_reports() {
  return {{"finished", finished_report()},
          {"unfinished", unfinished_report()},
          {"hostile", hostile_report()},
          {"extreme", extreme_report()},
          {"merged", merged_report()},
          {"diverged", diverged_report()},
          {"empty", {}}};
}

std::map<std::string, model::Comparison> sample_comparisons() {
  model::Comparison hostile = sample_comparison();
  hostile.columns[1].label = hostile.columns[1].commit->subject = hostile_text;
  hostile.columns[2].failure->reason = hostile.rows[0].metric.name = hostile_text;
  hostile.notes = {hostile_text};
  return {{"comparison", sample_comparison()},
          {"hostile-comparison", hostile},
          {"empty-comparison", {}}};
}

}  // namespace culprit::testing
