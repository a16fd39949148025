#pragma once

#include <map>
#include <vector>

#include "search/merges/line_view.h"
#include "search/merges/range_findings.h"
#include "search/planner.h"

namespace culprit::search {

/// A line's own findings, and the verdict that they come to once merges are looked into.
struct Examined {
  model::LineFindings findings;
  RangeFindings verdict;
};

/// Plans one line after another, for one state of the evidence.
class MergeSearch {
 public:
  MergeSearch(ChainCache& chains, const Record& record, const Question& question);

  const CommitChain& main_line() const { return main_; }
  const Examined& examine_main_line() { return examine(main_, {}); }
  /// Those examined so far.
  std::vector<const CommitChain*> lines() const;

 private:
  /// How the search came to a line.
  struct Descent {
    std::vector<model::CommitId> merges;
    std::map<std::size_t, double> lowered_thresholds;  ///< By metric.
  };
  struct Branch {
    const CommitChain* line = nullptr;
    Descent descent;
  };

  const Examined& examine(const CommitChain& line, const Descent& descent);
  model::Policy policy_for(const LineView& view);
  Task task_for(const LineView& view, const model::LineProbe& probe) const;
  std::vector<Branch> branches_in(const LineView& view, model::Position before,
                                  model::Position after, const Descent& descent);

  RangeFindings judge_step(const LineView& view, const model::LineStep& found,
                           const Descent& descent);
  RangeFindings judge_merges(const LineView& view, const model::LineStep& found,
                             const Descent& descent, const std::vector<Branch>& branches);
  const Examined& examine_for(const Branch& branch, const model::LineStep& merge_step);
  RangeFindings judge_failure(const LineView& view, const model::BrokenStretch& broken,
                              const Descent& descent);
  /// The step in `list`, once both of its builds are clean.
  RangeFindings name(const LineView& view, const model::LineStep& found, const model::Step& step,
                     std::vector<model::Step> RangeFindings::* list) const;

  ChainCache& chains_;
  const Record& record_;
  const Question& question_;
  const CommitChain& main_;
  std::map<std::pair<const CommitChain*, std::map<std::size_t, double>>, Examined> examined_;
};

}  // namespace culprit::search
