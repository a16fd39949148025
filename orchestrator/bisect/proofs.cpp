#include "bisect/proofs.h"

#include <set>
#include <utility>

#include "db/proofs.h"
#include "state/keys.h"
#include "state/stored_json.h"

namespace culprit::bisect {
namespace {

db::Proofs proofs_of(const db::Store& store, const MeasuredStep& step) {
  return {store, step.span.before, step.span.after, step.metric};
}

void add_verification(model::Step& step, const db::Proofs::Verification& row,
                      const model::CommitId& new_end) {
  auto verification = nlohmann::json::parse(row.outcome).get<model::Verification>();
  if (row.base != new_end) {
    verification.trial += ", on " + row.base.brief();
  }
  std::erase_if(step.verifications, [&](const model::Verification& earlier) {
    return earlier.trial == verification.trial;
  });
  step.verifications.push_back(std::move(verification));
}

}  // namespace

model::MetricId origin_of(const model::Report& report, const model::Step& step) {
  return step.span.metric.empty() ? step.metric_id : id_of_metric(report, step.span.metric);
}

void store_explanation(const db::Store& store, const MeasuredStep& step,
                       const Explanation& explanation) {
  proofs_of(store, step)
      .add(step.series, {explanation.method, state::json_text(explanation.functions),
                         state::json_text(explanation.stacks)});
}

void store_verification(const db::Store& store, const MeasuredStep& step,
                        const model::CommitId& base, const model::Verification& verification) {
  proofs_of(store, step).add(step.series, {base, state::json_text(verification)});
}

void store_narrowing(const db::Store& store, const MeasuredStep& step,
                     const std::string& before_series, const model::Narrowing& narrowing) {
  proofs_of(store, step).add_narrowing(before_series, step.series, state::json_text(narrowing));
}

void store_layout_check(const db::Store& store, const MeasuredStep& step,
                        const model::LayoutCheck& check) {
  proofs_of(store, step).add_layout_check(step.series, state::json_text(check));
}

void add_narrowings(model::Comparison& comparison, const db::Store& store) {
  std::set<std::string> columns;
  for (const model::Measurement& run : comparison.measurements) {
    columns.insert(run.commit.hex() + run.series);
  }
  for (const auto& [before, after, outcome] : db::Proofs::narrowings_of_settings(store)) {
    if (columns.contains(before) && columns.contains(after)) {
      comparison.narrowings.push_back(nlohmann::json::parse(outcome).get<model::Narrowing>());
    }
  }
}

void add_proofs(model::Report& report, const db::Store& store, db::Id search) {
  const state::RecordedKeys keys(store, search);
  for (model::Step* each : provable_steps(report)) {
    model::Step& step = *each;
    const auto [workload, metric] = origin_of(report, step);
    const std::string series = state::json_text(keys.all_series_of(workload));
    const db::Proofs proofs(store, step.span.before, step.span.after, metric);
    if (const auto profile = proofs.profile(series)) {
      step.profile_method = profile->method;
      nlohmann::json::parse(profile->functions).get_to(step.profile);
      nlohmann::json::parse(profile->stacks).get_to(step.stacks);
    }
    if (const auto narrowing = proofs.narrowing(series)) {
      nlohmann::json::parse(*narrowing).get_to(step.narrowing);
    }
    if (const auto check = proofs.layout_check(series)) {
      nlohmann::json::parse(*check).get_to(step.layouts);
    }
    for (const db::Proofs::Verification& row : proofs.verifications(series)) {
      add_verification(step, row, report.new_end);
    }
  }
}

}  // namespace culprit::bisect
