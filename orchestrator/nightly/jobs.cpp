#include "nightly/jobs.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "bisect/search_spec.h"
#include "model/errors.h"
#include "model/mapped.h"
#include "nightly/overview.h"
#include "search/stats/numbers.h"
#include "state/keys.h"
#include "state/saved_reports.h"

namespace culprit::nightly {
namespace {

using Tips = std::vector<model::Trend::Tip>;

/// When the series changes, the last tip is measured again, and so gives the factor between the
/// two.
void chain(Tips& tips) {
  std::map<std::string, double> factors{{tips.back().series, 1}};
  for (std::size_t i = tips.size(); i-- > 0;) {
    model::Trend::Tip& tip = tips[i];
    if (!factors.contains(tip.series)) {
      model::Trend::Tip& next = tips[i + 1];
      next.is_joined = next.commit == tip.commit && tip.value * next.chained > 0;
      factors[tip.series] = next.is_joined ? next.chained / tip.value : 1;
    }
    tip.chained = tip.value * factors[tip.series];
  }
}

class TrendReader {
 public:
  TrendReader(const state::State& state, const Journal& journal) : state_(state) {
    for (const NightRange& range : journal.ranges()) {
      for (const model::CommitId& commit : {range.old_end, range.tip}) {
        order_.try_emplace(commit.hex(), order_.size());
      }
    }
  }

  void read(const state::StoredSearch& search) {
    const std::vector<std::string> workloads = bisect::spec_from_json(search.details).workloads;
    const state::RecordedKeys keys(state_.store(), search.id);
    for (const std::string& workload : workloads) {
      for (const std::string& series : keys.all_series_of(workload)) {
        if (read_.emplace(workload, series).second) {
          read_series(workload, series);
        }
      }
    }
  }

  std::vector<model::Trend> trends(const model::Report& latest) {
    std::vector<model::Trend> trends;
    for (auto& [id, trend] : trends_) {
      std::ranges::stable_sort(trend.tips, {}, [&](const model::Trend::Tip& tip) {
        return std::pair(order_.at(tip.commit.hex()), tip.measured_at);
      });
      chain(trend.tips);
      const model::MetricId metric{id.first, id.second};
      const auto name = name_of_metric(latest, metric);
      if (name) {  // Otherwise the config no longer has it.
        trends.push_back({metric_named(latest, *name), std::move(trend.tips)});
      }
    }
    return trends;
  }

 private:
  void read_series(const std::string& workload, const std::string& series) {
    std::map<std::pair<std::string, std::string>, std::vector<db::MeasurementRow>> runs;
    for (db::MeasurementRow& run : state_.store().measurements_of(series)) {
      if (order_.contains(run.commit)) {
        runs[{run.metric, run.commit}].push_back(std::move(run));
      }
    }
    for (const auto& [place, rows] : runs) {
      const auto values = mapped(rows, &db::MeasurementRow::value);
      trends_[{workload, place.first}].tips.push_back({model::CommitId::from_hex(place.second),
                                                       rows.front().started_at, series,
                                                       search::median(values)});
    }
  }

  const state::State& state_;
  std::map<std::string, std::size_t> order_;  ///< Of the commits that were an end.
  std::set<std::pair<std::string, std::string>> read_;
  std::map<std::pair<std::string, std::string>, model::Trend> trends_;  ///< By workload and metric.
};

unsigned alert_limit_of(const std::filesystem::path& file) {
  try {
    return config::load(file).nightly.alert_after;
  } catch (const model::InputError&) {
    return config::Nightly().alert_after;
  }
}

}  // namespace

model::Job job_of(const state::State& state, const Journal& journal) {
  const std::string& config = journal.config_file();
  const std::filesystem::path file = state.config_named(config);
  std::vector<Night> nights = journal.nights();
  if (!nights.empty() && nights.back().outcome == Night::Outcome::Unended &&
      state.other_process()) {
    nights.back().outcome = Night::Outcome::Idle;
  }
  model::Job job{.config = std::filesystem::proximate(file),
                 .variant = journal.variant(),
                 .state_folder = std::filesystem::proximate(state.folders().state),
                 .watch = watch_of(journal),
                 .alerts = alerts_about(nights, alert_limit_of(file))};
  TrendReader reader(state, journal);
  std::optional<state::SearchId> latest;
  const std::vector<state::StoredSearch> searches = state.store().searches();
  for (const state::StoredSearch& search : searches | std::views::reverse) {
    if (search.kind == state::SearchKind::Nightly &&
        (search.config_file == config || state::is_orphan(state, search.config_file)) &&
        bisect::spec_from_json(search.details).variant == journal.variant()) {
      reader.read(search);
      latest = search.id;
    }
  }
  if (const auto report =
          latest ? state::saved_report(state, *latest, state::Detail::Findings) : std::nullopt) {
    job.trends = reader.trends(*report);
  }
  return job;
}

}  // namespace culprit::nightly
