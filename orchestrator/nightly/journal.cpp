#include "nightly/journal.h"

#include <algorithm>

#include "state/searches.h"
#include "state/stored_json.h"

namespace culprit::nightly {

std::vector<Journal> Journal::all_of(const state::State& state,
                                     const std::filesystem::path& config) {
  std::vector<Journal> own;
  std::vector<Journal> others;
  const std::string name = state.name_of_config(config);
  for (const db::Watch& watch : Watch::all_in(state.store())) {
    if (watch.config_file() == name) {
      own.emplace_back(watch);
    } else if (state::is_orphan(state, watch.config_file()) || !std::filesystem::exists(config)) {
      others.emplace_back(watch);
    }
  }
  for (const Journal& other : others) {
    if (std::ranges::count(own, other.variant(), &Journal::variant) == 0) {
      own.push_back(other);
    }
  }
  return own;
}

std::vector<Journal> Journal::all_of(const state::State& state) {
  const std::vector<db::Watch> watches = Watch::all_in(state.store());
  return {watches.begin(), watches.end()};
}

std::optional<Journal> Journal::find(const state::State& state, const std::filesystem::path& config,
                                     const std::string& variant) {
  for (const Journal& journal : all_of(state, config)) {
    if (journal.variant() == variant) {
      return journal;
    }
  }
  return std::nullopt;
}

Journal Journal::start(const state::State& state, const std::filesystem::path& config,
                       const std::string& variant) {
  const auto earlier = find(state, config, variant);
  put(state.store(), earlier ? &*earlier : nullptr, state.name_of_config(config), variant);
  return find(state, config, variant).value();
}

std::vector<Finding> Journal::findings() const {
  std::vector<Finding> all;
  for (const db::FindingRow& row : finding_rows()) {
    all.push_back({row.name, model::named<Finding::Kind>(row.kind),
                   model::named<Finding::State>(row.state), nlohmann::json::parse(row.step),
                   row.failure, row.failure_rate, row.first_is_exact, row.subject, row.author,
                   row.series, row.fixed_by, row.announced_at, row.withdrawals});
    model::Span& span = all.back().step.span;
    span.metric = row.metric;
    span.before = row.before;
    span.after = row.after;
    span.difference.magnitude = row.magnitude;
  }
  return all;
}

void Journal::record(const Finding& finding) const {
  const model::Span& span = finding.span();
  record(db::FindingRow{finding.id, std::string(model::name_of(finding.kind)),
                        std::string(model::name_of(finding.state)), span.metric, span.before,
                        span.after, span.difference.magnitude, finding.failure,
                        finding.first_is_exact, finding.subject, finding.author, finding.series,
                        finding.fixed_by, finding.announced_at, finding.withdrawals,
                        state::json_text(finding.step), finding.failure_rate});
}

}  // namespace culprit::nightly
