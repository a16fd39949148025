#include "state/saved_reports.h"

#include <utility>

#include "state/stored_json.h"

namespace culprit::state {
namespace {

template <typename Findings>
void save_findings(const State& state, SearchId search, Findings findings) {
  const std::string measurements = as_cbor(std::exchange(findings.measurements, {}));
  state.store().set_report(search, as_cbor(findings), measurements);
}

template <typename Findings>
std::optional<Findings> load_findings(const State& state, SearchId search, Detail detail) {
  const auto row = state.store().report_of(search);
  if (!row) {
    return std::nullopt;
  }
  auto findings = nlohmann::json::from_cbor(row->findings).get<Findings>();
  if (detail == Detail::WithMeasurements) {
    nlohmann::json::from_cbor(state.store().measurements_in_report_of(search))
        .get_to(findings.measurements);
  }
  return findings;
}

}  // namespace

void save_report(const State& state, SearchId search, model::Report report) {
  save_findings(state, search, std::move(report));
}

void save_report(const State& state, SearchId search, model::Comparison comparison) {
  save_findings(state, search, std::move(comparison));
}

std::optional<model::Report> saved_report(const State& state, SearchId search, Detail detail) {
  return load_findings<model::Report>(state, search, detail);
}

std::optional<model::Comparison> saved_comparison(const State& state, SearchId search) {
  return load_findings<model::Comparison>(state, search, Detail::WithMeasurements);
}

bool saved_report_is_current(const State& state, SearchId search) {
  const auto row = state.store().report_of(search);
  const db::Totals totals = state.store().totals_of(search);
  return row && row->attempts == totals.builds + totals.runs;
}

}  // namespace culprit::state
