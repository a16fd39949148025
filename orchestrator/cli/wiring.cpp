#include "cli/wiring.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "cli/live_status.h"
#include "control/executors.h"
#include "model/errors.h"
#include "model/mapped.h"
#include "report/narrative/progress.h"
#include "support/text.h"

namespace culprit::cli {

std::filesystem::path state_folder(const Common& common) {
  return common.state_dir.empty() ? state::default_folder(common.config) : common.state_dir;
}

std::optional<config::Settings> config_if_any(const Common& common) {
  std::error_code hidden;
  if (!std::filesystem::exists(common.config, hidden)) {
    return std::nullopt;
  }
  try {
    return config::load(common.config);
  } catch (const model::InputError& problem) {
    spdlog::warn("warning: going by the config that the search stored, because of this: {}",
                 support::printable(problem.what()));
    return std::nullopt;
  }
}

ReadOnly::ReadOnly(const Common& common)
    : config_file(common.config),
      settings(config_if_any(common)),
      state(state::State::to_read(state_folder(common),
                                  settings ? settings->executor : config::Executor())) {}

bisect::OpenedSearch ReadOnly::open(const state::StoredSearch& search) const {
  return {state, search, config_file, settings};
}

std::optional<state::StoredSearch> ReadOnly::search_to_show(std::optional<state::SearchId> named,
                                                            const std::string& variant) const {
  if (named) {
    return state::chosen_search(state, config_file, named, state::all_kinds);
  }
  if (auto search = state::latest_search(state, config_file, bisect::searches_of_ranges,
                                         variant.empty() ? std::nullopt : std::optional(variant))) {
    // That of a check is of passing interest, and gives way to any later comparison.
    return bisect::spec_from_json(search->details).is_check && variant.empty()
               ? state::latest_search(state, config_file, state::all_kinds)
               : search;
  }
  if (!variant.empty()) {
    throw model::InputError(
        fmt::format("the variant \"{}\" has not been searched. `culprit searches` lists what has",
                    support::one_line(variant)));
  }
  return state::latest_search(state, config_file, state::all_kinds);
}

Remeasuring::Remeasuring(const Common& common, std::optional<state::SearchId> named)
    : settings(config::load(common.config)),
      state(state::State::to_measure(state_folder(common), settings.executor)),
      search(state, state::chosen_search(state, common.config, named, bisect::searches_of_ranges),
             common.config, settings),
      session(state, search.settings(), search.source(), search.spec().accelerator) {}

control::Drive Progress::drive() {
  return [this](control::Strategy& strategy, const control::Limits& limits) {
    const auto executor = control::executor_for(session_.project.settings(), session_.state);
    if (!LiveStatus::possible()) {
      return control::drive(session_, *executor, strategy, limits);
    }
    LiveStatus status;
    return control::drive(session_, *executor, strategy, limits, [&](const auto& activities) {
      auto shown = mapped(activities, [](const auto& activity) { return describe(activity); });
      shown.insert(shown.end(), lines_.begin(), lines_.end());
      status.show(shown);
    });
  };
}

bisect::StartedSearch::Listener Progress::listener() {
  return [this](const model::Report& findings) {
    lines_ = report::progress_lines(findings);
    for (const model::MetricReport& metric : findings.metrics) {
      if (metric.total && logged_.insert(metric.metric.name).second) {
        spdlog::info("the ends: {} on the runs so far", report::ends_line(metric));
      }
    }
    for (const model::Step& step : findings.steps) {
      if (logged_.insert(step.span.metric + step.span.after.hex()).second) {
        spdlog::info("found {}", report::step_line(findings, step));
      }
    }
  };
}

std::string describe(const control::Activity& activity) {
  return fmt::format("{}, for {}{}", activity.what, support::format_duration(activity.seconds),
                     activity.waits_for.empty() ? "" : "; waiting: " + activity.waits_for);
}

}  // namespace culprit::cli
