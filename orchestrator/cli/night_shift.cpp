#include "cli/night_shift.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <functional>

#include "cli/nightly_files.h"
#include "cli/search_session.h"
#include "cli/workplace.h"
#include "control/interrupt.h"
#include "history/mirror.h"
#include "model/errors.h"
#include "nightly/course.h"
#include "nightly/recollection.h"
#include "nightly/tracker.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

namespace nightly = run::nightly;

class NightShift {
 public:
  NightShift(const Common& common, run::Lab& lab, nightly::Night night, run::Limits limits)
      : common_(common), lab_(lab), night_(std::move(night)), limits_(limits) {}

  NightsWork work() {
    night_.problem.clear();
    std::optional<model::CommitId> tip;
    attempt([&] { tip = fetch(); });
    // What was left over needs no fetch.
    if (!tip && !courses_.empty()) {
      tip = courses_.back().tip;
    }
    if (tip) {
      attempt([&] { follow(*tip); });
    }
    journal_.record(night_);
    return std::move(work_);
  }

 private:
  /// Whatever goes wrong, the night has to be counted and its news told.
  void attempt(const std::function<void()>& step) {
    try {
      step();
    } catch (const run::Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      if (work_.trouble) {
        spdlog::warn("warning: {}", support::printable(error.what()));
      } else {
        work_.trouble = std::current_exception();
        night_.problem = error.what();
      }
    }
  }

  model::CommitId fetch() const {
    const config::Source& source = lab_.settings().source;
    // A server that hangs must not hold up this night and all later ones.
    constexpr std::chrono::milliseconds least_patience = std::chrono::minutes(1);
    const auto patience =
        limits_.time ? std::optional(std::max(*limits_.time, least_patience)) : std::nullopt;
    return history::fetch_branch(source.repo, lab_.folders().mirror(), source.branch, patience);
  }

  void follow(const model::CommitId& tip) {
    lab_.use_mirror();
    if (last_search_) {
      hold_accelerator_of(lab_, run::spec_from_json(last_search_->details));
    }
    const nightly::Lineage lineage(lab_.repository(), tip);
    auto [course, news] = nightly::set_course(lab_, courses_, lineage, tip);
    db::Transaction setting_out = lab_.store().transaction();
    record(course);
    journal_.announce(news);
    setting_out.commit();

    if (course.old_end == tip) {
      work_.summary = fmt::format("Nothing to search: no commit follows {}.", tip.brief());
      night_.outcome = work_.trouble ? night_.outcome : nightly::Night::Outcome::Idle;
      conclude(lineage, course, {.finished = true});
      return;
    }
    attempt([&] { work_.report = search(course); });
    if (!work_.report) {
      // A host that fails halfway must not hide what was confirmed until then.
      work_.report = stored_report_of(course);
    }
    if (work_.report) {
      judge_night(*work_.report, tip);
      conclude(lineage, course, *work_.report);
      nightly::add_recollections(*work_.report, lab_);
    }
  }

  void record(const nightly::Course& course) {
    if (courses_.empty() || courses_.back() != course) {
      journal_.record(courses_.emplace_back(course));
    }
  }

  model::Report search(const nightly::Course& course) {
    const config::Source& source = lab_.settings().source;
    run::SearchSpec spec{.range = fmt::format("{}..{}", course.old_end.brief(),
                                              source.branch.empty() ? "HEAD" : source.branch),
                         .old_end = course.old_end,
                         .new_end = course.tip,
                         .searched_until = course.searched_until};
    complete_spec(lab_, spec);
    // The mirror of a local clone does not know the clone's forge.
    if (spec.setup.commit_url.empty() && !history::is_url(source.repo) && !work_.trouble) {
      spec.setup.commit_url = history::Repository::open(source.repo).commit_url();
    }
    nightly::mark_pause(lab_, course);
    if (limits_.time) {
      *limits_.time -= std::chrono::duration_cast<std::chrono::milliseconds>(
          std::chrono::steady_clock::now() - start_);
    }
    return pursue(lab_, spec, run::nightly_kind, course.start, limits_);
  }

  std::optional<model::Report> stored_report_of(const nightly::Course& course) const {
    auto report = read_nightly_report(common_, lab_);
    if (!report || report->old_end != course.old_end || report->new_end != course.tip) {
      return std::nullopt;
    }
    // Even if nothing is left to try, the search was refused and proves nothing absent.
    report->finished = false;
    return report;
  }

  model::Cost cost_tonight(model::Cost total) const {
    if (last_search_ && lab_.store().latest_search({run::nightly_kind})->id == last_search_->id) {
      total.builds -= spent_.builds;
      total.runs -= spent_.runs;
    }
    return total;
  }

  void judge_night(const model::Report& report, const model::CommitId& tip) {
    const model::Cost cost = cost_tonight(report.cost);
    work_.summary = fmt::format(
        "{} {}, with {} and {}.", report.finished ? "Searched up to" : "Still searching up to",
        tip.brief(), support::count_of(cost.builds, "build"), support::count_of(cost.runs, "run"));
    const bool at_rest = report.finished && !work_.trouble && cost.builds + cost.runs == 0;
    if (nightly::newest_measured(report) == tip && (cost.runs > 0 || at_rest)) {
      night_.outcome = nightly::Night::Outcome::Measured;
    } else if (at_rest) {
      night_.outcome = nightly::Night::Outcome::Idle;
    } else if (!work_.trouble) {
      night_.problem = report.finished ? "the tip cannot be measured"
                                       : "the limit was reached too early to measure the tip";
    }
  }

  void conclude(const nightly::Lineage& lineage, nightly::Course course,
                const model::Report& report) {
    if (const auto newest = nightly::newest_measured(report); newest && report.finished) {
      course.settled = newest;
    }
    db::Transaction transaction = lab_.store().transaction();
    nightly::track_findings(journal_, lineage, course, report);
    record(course);
    transaction.commit();
  }

  const Common& common_;
  run::Lab& lab_;
  nightly::Night night_;
  run::Limits limits_;
  nightly::Journal journal_{lab_.store()};
  std::vector<nightly::Course> courses_ = journal_.courses();
  std::optional<db::SearchRow> last_search_ = lab_.store().latest_search({run::nightly_kind});
  model::Cost spent_ = last_search_ ? lab_.cost_of(last_search_->id) : model::Cost();
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  NightsWork work_;
};

}  // namespace

NightsWork work_night(const Common& common, run::Lab& lab, run::nightly::Night night,
                      run::Limits limits) {
  return NightShift(common, lab, std::move(night), limits).work();
}

}  // namespace culprit::cli
