#include "nightly/night.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <utility>

#include "bisect/opened_search.h"
#include "control/budget.h"
#include "control/interrupt.h"
#include "history/mirror.h"
#include "model/mapped.h"
#include "nightly/alert.h"
#include "nightly/journal_report.h"
#include "nightly/night_range.h"
#include "nightly/notifier.h"
#include "nightly/overview.h"
#include "nightly/tracker.h"
#include "support/text.h"

namespace culprit::nightly {
namespace {

/// Ends the search of a range that is about to be replaced.
struct EnvironmentMoved {
  std::int64_t at = 0;
};

class OneNight {
 public:
  OneNight(state::Session& session, const Journal& journal, const control::Drive& drive,
           control::Limits limits, const bisect::StartedSearch::Listener& listener)
      : session_(session),
        journal_(journal),
        budget_(session, drive, limits),
        listener_(listener) {}

  NightResult run() {
    // Nights that are killed never get as far as raising the alert themselves.
    if (raise_alert_if_due(journal_, settings_.nightly.alert_after)) {
      notify(journal_, settings_, list_findings(journal_));
    }
    night_ = {.number = journal_.nights().size() + 1, .started_at = std::time(nullptr)};
    journal_.record(night_);
    night_.outcome = Night::Outcome::Missed;

    std::optional<model::CommitId> tip;
    attempt([&] { tip = fetch(); });
    // What was left over needs no fetch.
    if (!tip && !ranges_.empty()) {
      tip = ranges_.back().tip;
    }
    if (tip) {
      attempt([&] { follow(*tip); });
    }
    journal_.record(night_);
    raise_alert_if_due(journal_, settings_.nightly.alert_after);
    return std::move(result_);
  }

 private:
  /// Whatever goes wrong, the night has to be counted and its news told. Returns whether all went
  /// well.
  bool attempt(const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const control::Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      if (result_.trouble) {
        spdlog::warn("warning: {}", support::printable(error.what()));
      } else {
        result_.trouble = std::current_exception();
        night_.problem = settings_.secrets.hidden_in(error.what());
      }
      return false;
    }
  }

  model::CommitId fetch() const {
    constexpr std::chrono::milliseconds least_patience = std::chrono::minutes(1);
    const auto time = budget_.left().time;
    const auto patience = time ? std::optional(std::max(*time, least_patience)) : std::nullopt;
    return history::fetch_branch(settings_.source.repo, session_.state.folders().mirror(),
                                 settings_.source.branch, patience);
  }

  void follow(const model::CommitId& tip) {
    const Lineage lineage(session_.project.repository(), tip);
    const NightRange range = adopt(next_range(session_, ranges_, lineage, tip));
    if (range.old_end == tip) {
      result_.summary = fmt::format("Nothing to search: no commit follows {}.", tip.brief());
      night_.outcome = result_.trouble ? night_.outcome : Night::Outcome::Idle;
      conclude(lineage, range, {.finished = true});
      return;
    }
    search(lineage, range);
  }

  NightRange adopt(const NextRange& next) {
    db::Transaction transaction = journal_.transaction();
    record(next.range);
    journal_.announce(next.news);
    transaction.commit();
    return next.range;
  }

  void record(const NightRange& range) {
    if (ranges_.empty() || ranges_.back() != range) {
      journal_.record(ranges_.emplace_back(range));
    }
  }

  bisect::SearchSpec spec_for(const NightRange& range) const {
    const config::Source& source = settings_.source;
    bisect::SearchSpec spec{.range = fmt::format("{}..{}", range.old_end.brief(),
                                                 source.branch.empty() ? "HEAD" : source.branch),
                            .old_end = range.old_end,
                            .new_end = range.tip,
                            .variant = settings_.variant,
                            .searched_until = range.searched_until};
    bisect::complete_spec(session_.project, spec);
    // The mirror of a local clone does not know the clone's forge.
    if (spec.setup.commit_url.empty() && !history::is_url(source.repo) && !result_.trouble) {
      spec.setup.commit_url = history::Repository::open(source.repo).commit_url();
    }
    return spec;
  }

  void search(const Lineage& lineage, const NightRange& range) {
    const bisect::SearchSpec spec = spec_for(range);
    const auto series = mapped(spec.workloads, [&](const std::string& workload) {
      return &session_.results.series(session_.project.target_at(range.tip, spec.variant),
                                      workload);
    });
    bisect::mark_pause(session_.state.store(), series);
    bisect::StartedSearch started(session_, state::SearchKind::Nightly, range.start, spec,
                                  earlier_steps_in(journal_));
    earlier_cost_ = earlier_cost_.value_or(started.earlier_cost());
    const auto listener = [&](const model::Report& findings) {
      if (findings.environment_moved_at > range.environment_moved_at) {
        throw EnvironmentMoved{*findings.environment_moved_at};
      }
      if (listener_) {
        listener_(findings);
      }
    };
    bool went_well = false;
    try {
      // A host that fails halfway must not hide what was confirmed until then.
      went_well = attempt([&] { started.run(budget_.drive(), budget_.left(), listener); });
    } catch (const EnvironmentMoved& moved) {
      search(lineage, adopt(after_move_of_environment(range, moved.at)));
      return;
    }
    model::Report report = started.report();
    // Even if nothing is left to try, a search that was refused proves nothing absent.
    report.finished = report.finished && went_well;
    judge_night(report, *earlier_cost_, range.tip);
    conclude(lineage, range, report);
    add_journal_state(report, journal_);
    result_.report = std::move(report);
  }

  void judge_night(const model::Report& report, const model::Cost& earlier,
                   const model::CommitId& tip) {
    const std::size_t builds = report.cost.builds - earlier.builds;
    const std::size_t runs = report.cost.runs - earlier.runs;
    result_.summary = fmt::format(
        "{} {}, with {} and {}.", report.finished ? "Searched up to" : "Still searching up to",
        tip.brief(), support::count_of(builds, "build"), support::count_of(runs, "run"));
    const bool at_rest = report.finished && !result_.trouble && builds + runs == 0;
    if (newest_measured(report) == tip && (runs > 0 || (report.finished && !result_.trouble))) {
      night_.outcome = Night::Outcome::Measured;
    } else if (at_rest) {
      night_.outcome = Night::Outcome::Idle;
    } else if (!result_.trouble) {
      night_.problem = report.finished ? "the tip cannot be measured"
                                       : "the limit was reached too early to measure the tip";
    }
  }

  void conclude(const Lineage& lineage, NightRange range, const model::Report& report) {
    if (const auto newest = newest_measured(report); newest && report.finished) {
      range.settled = newest;
    }
    db::Transaction transaction = journal_.transaction();
    track_findings(journal_, lineage, range, report);
    record(range);
    transaction.commit();
  }

  state::Session& session_;
  const Journal& journal_;
  control::Budget budget_;
  const bisect::StartedSearch::Listener& listener_;
  const config::Settings& settings_ = session_.project.settings();
  std::vector<NightRange> ranges_ = journal_.ranges();
  std::optional<model::Cost> earlier_cost_;  ///< Of the search, before tonight.
  Night night_;
  NightResult result_;
};

}  // namespace

config::Accel accelerator_of(const state::State& state, const config::Settings& settings) {
  const auto last = latest_nightly_search(state, settings);
  return last ? bisect::spec_from_json(last->details).accelerator : config::Accel::Auto;
}

NightResult run_night(state::Session& session, const Journal& journal, const control::Drive& drive,
                      control::Limits limits, const bisect::StartedSearch::Listener& listener) {
  return OneNight(session, journal, drive, limits, listener).run();
}

void note_night_kept_out(const state::State& state, const config::Settings& settings) {
  const auto journal = Journal::start(state, settings.file, settings.variant);
  if (state.store().pending_probes().empty()) {
    journal.record(Night{.number = journal.nights().size() + 1,
                         .started_at = std::time(nullptr),
                         .outcome = Night::Outcome::Missed,
                         .problem = "an earlier culprit was still there, and measuring nothing"});
    if (raise_alert_if_due(journal, settings.nightly.alert_after)) {
      notify(journal, settings, list_findings(journal));
    }
  }
}

}  // namespace culprit::nightly
