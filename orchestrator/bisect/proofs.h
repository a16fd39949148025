#pragma once

#include <map>
#include <string>
#include <vector>

#include "bisect/search_spec.h"
#include "model/report.h"
#include "state/lab.h"

// What `explain` and `verify` find out about a step, in the store and back into reports.
namespace culprit::run {

/// A step, and what it was measured with.
struct StepSite {
  model::Span span;
  std::string variant;
  std::string workload;
  std::string metric;  ///< As the workload names it.
};

StepSite site_of(const Lab& lab, const SearchSpec& spec, const model::Span& span);

struct Explanation {
  std::vector<model::FunctionTime> functions;
  std::string method;
};

// What is stored belongs to the step's commits in their series, so it joins the report of any
// search that finds the same step in the same way.
void store_explanation(Lab& lab, const StepSite& site, const Explanation& explanation);
void store_verification(Lab& lab, const StepSite& site, const model::CommitId& base,
                        const model::Verification& verification);

/// Gives each step its latest explanation, and the latest outcome of each trial.
void add_proofs(model::Report& report, Lab& lab, const SearchSpec& spec);

}  // namespace culprit::run
