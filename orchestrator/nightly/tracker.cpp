#include "nightly/tracker.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <deque>
#include <set>
#include <tuple>
#include <utility>

#include "nightly/fixes.h"
#include "nightly/matching.h"
#include "nightly/night_range.h"

namespace culprit::nightly {
namespace {

/// Estimates move a little every night, which is not worth a row.
bool worth_recording(const Finding& was, const Finding& is) {
  constexpr double slight = 0.002;
  const auto facts = [](const Finding& finding) {
    return std::tie(finding.kind, finding.state, finding.step.span.before, finding.step.span.after,
                    finding.first_is_exact, finding.series, finding.fixed_by,
                    finding.step.span.metric, finding.step.metric_id);
  };
  return facts(was) != facts(is) ||
         std::abs(was.span().difference.magnitude - is.span().difference.magnitude) > slight;
}

class Tracker {
 public:
  using enum Finding::State;

  Tracker(const Journal& journal, const Lineage& lineage, const NightRange& range,
          const model::Report& report)
      : journal_(journal),
        lineage_(lineage),
        range_(range),
        report_(report),
        before_(journal.findings()),
        acceptances_(journal.acceptances()) {
    std::ranges::move(named_as_in(report, before_), std::back_inserter(findings_));
  }

  void track() {
    for (Finding& seen : findings_in(report_, lineage_.repository())) {
      seen.series = range_.series + (range_.environment_moved_at
                                         ? fmt::format(" since {}", *range_.environment_moved_at)
                                         : "");
      take_in(seen);
    }
    for (Finding& finding : findings_) {
      if (!seen_.contains(finding.id)) {
        miss(finding);
      }
    }
    std::ranges::for_each(findings_, [this](Finding& finding) { reopen_if_unfixed(finding); });
    std::ranges::for_each(findings_, [this](Finding& finding) { credit_fixes_to(finding); });
    for (std::size_t i = 0; i < findings_.size(); ++i) {
      if (i >= before_.size() || worth_recording(before_[i], findings_[i])) {
        journal_.record(findings_[i]);
      }
    }
    std::ranges::stable_sort(news_, std::greater(), &News::bad);
    journal_.announce(news_);
  }

 private:
  void tell(std::string_view what, const Finding& finding, const std::string& rest = {},
            bool bad = false) {
    news_.push_back({fmt::format("{} {}: {}{}", what, finding.id, describe(finding), rest), bad});
  }

  double threshold_of(const Finding& finding) const {
    return std::log1p(metric_named(report_, finding.span().metric).threshold);
  }

  Finding* earlier_form_of(const Finding& seen) {
    Finding* best = nullptr;
    Match closest = Match::None;
    for (Finding& known : findings_) {
      // A step that is found inside a creep cuts it in two, and neither part is news.
      const bool taken = seen_.contains(known.id) && known.kind != Finding::Kind::Creep;
      const Match how = taken ? Match::None : match_of(known, seen, lineage_);
      if (how < closest) {
        best = &known;
        closest = how;
      }
    }
    return best;
  }

  bool outgrows_acceptance(const Finding& known, const Finding& seen) const {
    const auto accepted = acceptances_.find(known.id);
    return known.kind == Finding::Kind::Creep && seen.announced() &&
           accepted != acceptances_.end() &&
           seen.span().difference.magnitude >= accepted->second.magnitude + threshold_of(seen);
  }

  void take_in(const Finding& seen) {
    Finding* known = earlier_form_of(seen);
    if (known && outgrows_acceptance(*known, seen)) {
      std::exchange(known, nullptr)->state = Outgrown;
    }
    if (!known) {
      known = &findings_.emplace_back(Finding{.id = fmt::format("F{}", findings_.size() + 1)});
    }
    if (!seen_.insert(known->id).second || (known->announced() && !seen.announced())) {
      return;
    }
    const Finding was = std::exchange(*known, seen);
    known->id = was.id;
    known->announced_at = was.announced_at;
    known->withdrawals = was.withdrawals;
    if (was.state == Fixed && was.kind != Finding::Kind::Failure) {
      known->state = Fixed;
      known->fixed_by = was.fixed_by;
    } else if (seen.announced() && was.state != Standing) {
      confirm(*known, was.state);
    }
  }

  void confirm(Finding& finding, Finding::State was) {
    fresh_.insert(finding.id);
    if (was == Suspected) {
      finding.announced_at = std::time(nullptr);
      if (finding.bad()) {
        tell(finding.kind == Finding::Kind::Failure ? "New failure" : "New regression", finding, "",
             true);
      }
    } else if (finding.bad() && was != Withdrawn) {
      tell("Back again", finding, "", true);
    } else if (finding.bad() && finding.kind == Finding::Kind::Step && finding.withdrawals == 1) {
      tell("Confirmed after all", finding);
    }
  }

  /// The report says nothing of it.
  void miss(Finding& finding) {
    if (finding.kind == Finding::Kind::Failure) {
      miss_failure(finding);
      return;
    }
    if (!report_.finished) {
      return;
    }
    if (finding.state == Suspected) {
      finding.state = Dismissed;
    } else if (finding.on_branch()) {
      miss_change(finding);
    } else if (finding.state == Dropped && lineage_.holds(finding.commit()) &&
               lineage_.precedes(finding.commit(), range_.old_end)) {
      finding.state = Standing;
      confirm(finding, Dropped);
    }
  }

  void miss_failure(Finding& finding) {
    // A tip that works once does not end a failure that only some runs have.
    const bool counted = finding.failure_rate < 1 || !finding.span().metric.empty();
    const bool has_ended = std::ranges::any_of(report_.failures, [&](const auto& failure) {
      return failure.within && failure.metric == finding.span().metric &&
             !failure.reaches_new_end && lineage_.precedes(finding.commit(), failure.last);
    });
    if (counted && !has_ended && lineage_.holds(finding.commit())) {
      return;
    }
    const bool fails_otherwise =
        std::ranges::any_of(report_.failures, &model::FailedStretch::reaches_new_end);
    const bool works = range_.old_end == range_.tip || newest_measured(report_) == range_.tip;
    if (finding.state == Standing && (fails_otherwise || works)) {
      finding.state = Fixed;
      if (!fails_otherwise) {
        news_.push_back(
            {fmt::format("Fixed {}: the branch works again at {}; it had failed since {}",
                         finding.id, range_.tip.brief(), place_of(finding))});
      }
    }
  }

  void miss_change(Finding& finding) {
    const bool was_open = finding.open();
    if (finding.span().side == model::Side::Old) {
      return;
    }
    if (!lineage_.holds(finding.commit())) {
      finding.state = Dropped;
      if (was_open) {
        tell("Gone", finding, " was taken off the branch by a force-push");
      }
    } else if (!lineage_.precedes(finding.commit(), range_.old_end) &&
               (finding.kind == Finding::Kind::Step ||
                lineage_.precedes(range_.old_end, finding.span().before))) {
      finding.state = Withdrawn;
      // One that hovers at the threshold comes and goes, and must not be news each time.
      if (++finding.withdrawals == 1 && was_open && finding.kind == Finding::Kind::Step) {
        tell("Withdrawn", finding, " no longer counts as a step");
      }
    }
  }

  void reopen_if_unfixed(Finding& finding) {
    const auto fix = std::ranges::find(findings_, finding.fixed_by, &Finding::id);
    if (finding.state == Fixed && fix != findings_.end() && !fix->on_branch()) {
      finding.state = Standing;
      finding.fixed_by.clear();
      if (fix->state == Dropped) {
        tell("Back again", finding, "; a force-push took its fix off the branch", true);
      }
    }
  }

  std::vector<Finding*> fixable_by(const Finding& improvement) {
    // A regression can be confirmed a night after its fix, but a fix is spent only once.
    const bool fresh = fresh_.contains(improvement.id);
    const bool spent = std::ranges::count(findings_, improvement.id, &Finding::fixed_by) > 0;
    std::vector<Finding*> regressions;
    for (Finding& other : findings_) {
      if (other.open() && other.kind != Finding::Kind::Failure &&
          (fresh || (!spent && fresh_.contains(other.id))) &&
          other.span().metric == improvement.span().metric &&
          lineage_.precedes(other.commit(), improvement.commit())) {
        regressions.push_back(&other);
      }
    }
    return regressions;
  }

  void credit_fixes_to(const Finding& improvement) {
    if (improvement.state != Standing || improvement.bad()) {
      return;
    }
    const auto fixable = fixable_by(improvement);
    const auto undone = fixable.empty()
                            ? fixable
                            : undone_by(improvement, fixable, threshold_of(improvement), lineage_);
    const bool is_news = improvement.withdrawals == 0;
    for (Finding* regression : undone) {
      regression->state = Fixed;
      regression->fixed_by = improvement.id;
      if (is_news && regression->withdrawals == 0) {
        tell("Fixed", *regression, " is undone by " + describe(improvement));
      }
    }
    if (is_news && undone.empty() && fresh_.contains(improvement.id)) {
      tell("Improvement", improvement);
    }
  }

  const Journal& journal_;
  const Lineage& lineage_;
  const NightRange& range_;
  const model::Report& report_;
  std::vector<Finding> before_;
  std::deque<Finding> findings_;
  std::map<std::string, Acceptance> acceptances_;
  std::set<std::string> seen_;   ///< Ids that are in the report.
  std::set<std::string> fresh_;  ///< Ids that came to stand tonight.
  std::vector<News> news_;
};

}  // namespace

void track_findings(const Journal& journal, const Lineage& lineage, const NightRange& range,
                    const model::Report& report) {
  Tracker(journal, lineage, range, report).track();
}

}  // namespace culprit::nightly
