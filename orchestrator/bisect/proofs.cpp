#include "bisect/proofs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "state/keys.h"
#include "state/stored_json.h"

namespace culprit::bisect {
namespace {

void add_verification(model::Step& step, db::Statement& row, const model::CommitId& new_end) {
  const auto base = model::CommitId::from_hex(row.text());
  auto verification = nlohmann::json::parse(row.text()).get<model::Verification>();
  if (base != new_end) {
    verification.trial += ", on " + base.brief();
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
  store.sql().change("INSERT INTO profiles VALUES (NULL, ?, ?, ?, ?, ?, ?)", step.span.before.hex(),
                     step.span.after.hex(), step.series, explanation.method,
                     state::json_text(explanation.functions), state::json_text(explanation.stacks));
}

void store_verification(const db::Store& store, const MeasuredStep& step,
                        const model::CommitId& base, const model::Verification& verification) {
  store.sql().change("INSERT INTO verifications VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                     step.span.before.hex(), step.span.after.hex(), step.series, step.metric,
                     base.hex(), state::json_text(verification));
}

void store_narrowing(const db::Store& store, const MeasuredStep& step,
                     const std::string& before_series, const model::Narrowing& narrowing) {
  store.sql().change("INSERT INTO narrowings VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                     step.span.before.hex(), step.span.after.hex(), before_series, step.series,
                     step.metric, state::json_text(narrowing));
}

void store_layout_check(const db::Store& store, const MeasuredStep& step,
                        const model::LayoutCheck& check) {
  store.sql().change("INSERT INTO layout_checks VALUES (NULL, ?, ?, ?, ?, ?)",
                     step.span.before.hex(), step.span.after.hex(), step.series, step.metric,
                     state::json_text(check));
}

void add_narrowings(model::Comparison& comparison, const db::Store& store) {
  std::set<std::string> columns;
  for (const model::Measurement& run : comparison.measurements) {
    columns.insert(run.commit.hex() + run.series);
  }
  db::Statement rows = store.sql().query(
      "SELECT before_commit || before_series, after_commit || series, outcome, max(id) AS latest "
      "FROM narrowings WHERE before_commit = after_commit GROUP BY 1, 2, metric ORDER BY latest");
  while (rows.step()) {
    const std::string first = rows.text();
    if (const std::string second = rows.text();
        columns.contains(first) && columns.contains(second)) {
      comparison.narrowings.push_back(nlohmann::json::parse(rows.text()).get<model::Narrowing>());
    }
  }
}

void add_proofs(model::Report& report, const db::Store& store, db::Id search) {
  const state::RecordedKeys keys(store, search);
  const std::string of_step =
      "WHERE before_commit = ? AND after_commit = ? AND series IN (SELECT value FROM json_each(?))";
  for (model::Step* each : provable_steps(report)) {
    model::Step& step = *each;
    const auto [workload, metric] = origin_of(report, step);
    const std::string series = state::json_text(keys.all_series_of(workload));
    db::Statement profile = store.sql().query(
        "SELECT method, functions, stacks FROM profiles " + of_step + " ORDER BY id DESC",
        step.span.before.hex(), step.span.after.hex(), series);
    if (profile.step()) {
      step.profile_method = profile.text();
      nlohmann::json::parse(profile.text()).get_to(step.profile);
      nlohmann::json::parse(profile.text()).get_to(step.stacks);
    }
    const auto read_latest = [&, name = metric](std::string_view table, auto& found) {
      db::Statement row = store.sql().query(
          fmt::format("SELECT outcome FROM {} {} AND metric = ? ORDER BY id DESC", table, of_step),
          step.span.before.hex(), step.span.after.hex(), series, name);
      if (row.step()) {
        nlohmann::json::parse(row.text()).get_to(found.emplace());
      }
    };
    read_latest("narrowings", step.narrowing);
    read_latest("layout_checks", step.layouts);
    db::Statement trials = store.sql().query(
        "SELECT base, outcome FROM verifications " + of_step + " AND metric = ? ORDER BY id",
        step.span.before.hex(), step.span.after.hex(), series, metric);
    while (trials.step()) {
      add_verification(step, trials, report.new_end);
    }
  }
}

}  // namespace culprit::bisect
