#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/commit.h"
#include "model/finding.h"
#include "model/layout_check.h"
#include "model/metric.h"
#include "model/metric_names.h"
#include "model/narrowing.h"
#include "model/result.h"

namespace culprit::model {

/// With diverged ends: the branch from the merge base to OLD, or to NEW.
enum class Side { Old, New };
constexpr auto names_of(Side /*tag*/) { return std::array{"old", "new"}; }

/// A change of one metric between two commits, `before` being the ancestor.
struct Span {
  std::string metric;
  CommitId before;
  CommitId after;
  std::size_t commits = 1;  ///< How many lie after `before`, up to and with `after`.
  Difference difference;    ///< On the old side, `regression` means that NEW is worse for it.
  std::optional<Side> side;
  std::string id;      ///< In a nightly search: a name that lasts as it narrows, such as "F3".
  std::string closed;  ///< Why it needs no more attention, such as "Undone by 0123456789ab".
};

/// The outcome of reverting a culprit on the new end, or of trying a fix there.
struct Verification {
  std::string trial;                     ///< Such as "revert of 0123456789ab" or "fix.patch".
  std::optional<Difference> difference;  ///< From the new end to the trial; empty if it failed.
  double recovered = 0;                  ///< Share of the step that came back; 1 is all of it.
  std::string problem;                   ///< Why there is no figure, such as a conflict.
};

struct FunctionTime {
  std::string name;
  std::string file;      ///< Empty if unknown.
  double before = 0;     ///< Time in it, as a share of the parent's whole run.
  double after = 0;      ///< On the same scale, so that after - before is the time gained.
  bool touched = false;  ///< The culprit changed its file.
  double margin = 0;     ///< What chance alone could make of after - before, on the same scale.
  /// These two only where instructions were counted: how much of the step its gain is, and the
  /// calls that lead to most of that, nearest first.
  std::optional<double> share;
  std::vector<std::string> callers;
};

/// A function under one chain of calls, with all that it calls. On the scale of FunctionTime.
struct CallTime {
  std::string name;
  std::optional<std::size_t> caller;  ///< An earlier one of the list.
  double before = 0;
  double after = 0;
};

/// How often something happened in one run, by the system's own count.
struct CounterChange {
  std::string name;
  double before = 0;
  double after = 0;
};

struct FailureCount {
  std::size_t failed = 0;
  std::size_t runs = 0;

  double rate() const {
    return runs == 0 ? 0 : static_cast<double>(failed) / static_cast<double>(runs);
  }
  void add(const FailureCount& more) {
    failed += more.failed;
    runs += more.runs;
  }
  void add_run(bool is_bad) { add({is_bad ? 1U : 0U, 1}); }
};

/// What goes wrong in all runs from a commit on, or in more of them.
struct BadRuns {
  /// Empty if they are slow. With a metric, they complete and lack it.
  std::optional<Outcome> failure;
  FailureCount before;
  FailureCount after;
  /// A good run's figure and a slow one's; for a timeout, a good run's seconds and the limit.
  double usual = 0;
  double slow = 0;

  /// In percent.
  Difference shares() const {
    return {.before = 100 * before.rate(),
            .after = 100 * after.rate(),
            .regression = after.rate() > before.rate()};
  }
};

/// What the two sides of a step measure at one point of a sweep.
struct SweepPoint {
  std::string point;  ///< Such as "THREADS=4".
  Difference difference;
  bool is_step = false;  ///< Otherwise the figures are only medians, perhaps of single runs.
};

struct Step {
  enum class Kind {
    Commit,
    Range,        ///< The commits between the two cannot be measured.
    Interaction,  ///< A merge whose parents are each fine.
    Merge,        ///< A merge that brought the step in, in one of its candidates.
  };
  friend constexpr auto names_of(Kind /*tag*/) {
    return std::array{"commit", "range", "interaction", "merge"};
  }
  Span span;
  Kind kind = Kind::Commit;
  double confidence = 0;
  std::vector<CommitId> merged_by;   ///< Merges that brought it in, outermost first.
  std::vector<CommitId> candidates;  ///< For a range or a merge: oldest first, at most 50.
  std::vector<double> runs_before;
  std::vector<double> runs_after;
  std::vector<std::string> config_changes;  ///< Such as "CONFIG_FOO: n -> y".
  std::vector<Verification> verifications;
  std::vector<FunctionTime> profile;    ///< Largest gain first.
  std::string profile_method;           ///< A sentence on how `profile` was taken.
  std::optional<std::string> accepted;  ///< The note of `culprit ack`, which may be empty.
  bool earlier = false;  ///< Found before the present old end: on no axis, and in no sum.
  /// What the branch of the innermost merge does as a whole, as fitted.
  std::optional<Difference> branch;
  std::optional<Narrowing> narrowing;
  std::vector<CallTime> stacks;  ///< Of a profile by instructions, less the smallest.
  std::vector<CounterChange> counters;
  std::optional<LayoutCheck> layouts;
  std::size_t generation = 0;  ///< Higher than that of each step among its ancestors.
  /// Set if it changes how often runs go wrong. Of slow runs, `span` has the change of the mean.
  std::optional<BadRuns> bad_runs;
  MetricId metric_id;
  std::vector<SweepPoint> sweep;  ///< Of the same metric, if its workload is swept.
  std::vector<std::string>
      releases;  ///< The tags of the first that have it: a candidate, and a final one.
  std::vector<std::string> lists;  ///< For Linux, the mailing lists of its files.

  bool is_one_commit() const { return kind == Kind::Commit || kind == Kind::Interaction; }
  bool is_open_regression() const {
    return span.difference.regression && span.side != Side::Old && span.closed.empty() && !accepted;
  }
};

struct Undecided {
  struct Suspect {
    CommitId before;
    CommitId after;
    double chance = 0;
  };
  Span span;
  OpenStep::Reason reason = OpenStep::Reason::Unfinished;
  std::vector<Suspect> candidates;
  std::size_t more_runs = 0;
  /// Its two ends. One that lies on a merged branch has those of the merge.
  std::optional<std::array<Position, 2>> on_axis;
};

struct FailedStretch {
  Outcome kind = Outcome::Build;
  CommitId first;
  CommitId last;
  std::size_t commits = 1;
  bool first_is_exact = false;
  bool reaches_new_end = false;
  std::string reason;  ///< Of `first`.
  std::string id;      ///< These two as in Span.
  std::string closed;
  std::string metric;  ///< Set if the runs complete, and fail only to give this metric.
  /// Set where the failures were counted: on the commits before `first`, and from it to `last`.
  std::optional<FailureCount> before;
  std::optional<FailureCount> within;
  std::string last_reason;   ///< Of `last`, if that is another.
  std::optional<Step> step;  ///< From its parent to `first`, if that is exact.
};

/// A place where a [[build.range]] starts or ends.
struct SettingsSwitch {
  CommitId commit;
  std::string description;
  std::vector<Span> effects;  ///< Steps that the switch itself makes.
};

struct MachineShift {
  std::string metric;
  std::int64_t from = 0;  ///< Seconds since 1970.
  std::int64_t until = 0;
  double change = 0;
};

/// A commit that the graph shows. The axis runs from the old end, at 0, to the new end; with
/// diverged ends it goes back to the merge base and then forward. Merged commits count at their
/// merge.
struct Point {
  CommitId commit;
  Position position = 0;
};

struct MetricReport {
  Metric metric;  ///< Named by label_of().
  std::optional<Difference> total;
  double remainder = 0;
  double noise = 0;
  double jitter = 0;
  std::vector<Level> levels;
  std::string workload;
  /// Where a remainder above the threshold arose, each with its own part of it.
  std::vector<Span> unexplained;
};

/// One metric of one good run.
struct Measurement {
  std::int64_t run_id = 0;
  std::string series;
  CommitId commit;
  std::string metric;
  double value = 0;
  std::int64_t started_at = 0;
  std::string host;
  std::string label;  ///< In a comparison: the column.
};

struct Cost {
  std::size_t builds = 0;
  std::size_t runs = 0;
  double seconds = 0;
};

/// What was measured, and how.
struct Setup {
  std::string system;              ///< "linux", "netbsd", "freebsd", "command" or "test".
  std::string machine;             ///< Such as "QEMU (tcg), 2 CPUs, 1 GiB".
  std::string workload;            ///< Such as "compile".
  bool instruction_clock = false;  ///< Its limits must be said wherever its figures appear.
  std::string commit_url;          ///< Holds "{commit}"; empty if there is no known forge.
  Facts build;  ///< In words: "compiler", "config", "patches" and "root", where they apply.
  std::string variant;
  std::string
      by_hand;  ///< How to build and measure without culprit: a script for sh, with comments.
};

/// A commit that profiles point to. That is a guess, and no evidence.
struct Suspect {
  CommitId commit;
  std::string metric;
  std::string reason;  ///< Such as "changes copy_page, whose cost moved".
};

/// A finding of a nightly search, in a line.
struct NightlyFinding {
  std::string id;
  std::string text;
  CommitId commit;
  std::int64_t announced_at = 0;
  std::string note;  ///< Why it was accepted, or what fixed it.
};

/// How a nightly search stands.
struct Watch {
  std::size_t nights = 0;
  std::int64_t last_night = 0;
  std::vector<NightlyFinding> open;
  std::vector<NightlyFinding> accepted;
  std::vector<NightlyFinding> fixed;
};

/// Everything that any format says about a search.
struct Report {
  bool finished = false;
  bool nightly = false;
  std::string range;  ///< As the user typed it.
  CommitId old_end;
  CommitId new_end;
  std::optional<CommitId> merge_base;  ///< Only with diverged ends.
  std::size_t length = 0;              ///< Positions on the axis.
  Setup setup;
  double confidence = 0.99;
  bool not_reproduced = false;
  std::optional<double> expected;     ///< The change that --expect named.
  std::optional<Estimate> remaining;  ///< Of an unfinished search.
  std::vector<MetricReport> metrics;
  std::vector<Step> steps;  ///< Largest first, as are the next three.
  std::vector<Step> minor_steps;
  std::vector<Undecided> undecided;
  std::vector<Span> gradual;
  std::vector<FailedStretch> failures;
  std::vector<SettingsSwitch> switches;
  std::vector<MachineShift> machine_shifts;
  std::size_t longest_unmeasured = 0;
  std::vector<std::string> notes;  ///< Sentences, such as that a broken end was moved inward.
  Cost cost;
  std::vector<Point> points;  ///< Every commit on the axis that was tried or is named, in order.
  std::vector<Measurement> measurements;
  std::map<CommitId, Commit> commits;  ///< Every commit above; `files` only for steps.

  std::optional<double> seconds_left;
  std::optional<bool> builds_repeat;  ///< Byte for byte; empty until a commit was built twice.
  std::vector<std::string> differing_files;  ///< Of the artifact, where they do not.
  /// Why the ends' builds may hide a step, as in "both ends build the same bytes"; or empty.
  std::string blind_spot;
  /// When something outside the repository was seen to have changed what builds give. Builds from
  /// before then are left out.
  std::optional<std::int64_t> environment_moved_at;
  std::vector<std::string> compare_options;  ///< What makes `culprit compare` measure the same.
  Watch watch;                               ///< Of a nightly search.
  std::vector<Suspect> suspects;  ///< For the changes that are still open; likeliest first.
};

void sort_largest_first(Report& report);

/// The place of that metric in `report.metrics`.
std::optional<std::size_t> metric_index(const Report& report, const std::string& name);
/// One with default settings if the report does not have it.
Metric metric_named(const Report& report, const std::string& name);

/// Empty if the report does not have it.
MetricId id_of_metric(const Report& report, const std::string& name);
/// What the report calls it; nothing if it has no such metric.
std::optional<std::string> name_of_metric(const Report& report, const MetricId& id);
/// The step's metric or, if bad runs are counted in its place, their share in percent.
Metric measure_of(const Report& report, const Step& step);
/// The steps, and those that begin failures.
std::vector<Step*> provable_steps(Report& report);

/// The sum of the calls that have no caller.
FunctionTime total_of(const std::vector<CallTime>& stacks);

}  // namespace culprit::model
