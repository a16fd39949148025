#include "bisect/search_spec.h"

#include <algorithm>

#include "model/mapped.h"
#include "state/stored_json.h"

namespace culprit::model {

NLOHMANN_JSON_SERIALIZE_ENUM(Only, {{Only::Everything, ""},
                                    {Only::Regressions, "regressions"},
                                    {Only::Improvements, "improvements"}})

}  // namespace culprit::model

namespace culprit::bisect {
namespace {

std::vector<std::string> build_ranges_of(const config::Settings& settings) {
  return mapped(settings.build.value_or(config::Build()).ranges, &config::BuildRange::commits);
}

}  // namespace

CULPRIT_STORED(SearchSpec, range, config_range, old_end, new_end, variant, workloads, build_ranges,
               accelerator, only, top, suspects, expect, expect_sign, stop_at_merges, failure_rate,
               searched_until, setup, is_check, is_unmerged, wants_suspects)

std::string spec_to_json(const SearchSpec& spec) { return state::json_text(spec); }

SearchSpec spec_from_json(const std::string& json) {
  return nlohmann::json::parse(json).get<SearchSpec>();
}

void complete_spec(const state::Project& project, SearchSpec& spec) {
  const config::Settings& settings = project.settings_of(spec.variant);
  spec.workloads = state::workloads_named(settings, spec.workloads);
  spec.config_range = settings.source.range;
  spec.build_ranges = build_ranges_of(settings);
  spec.accelerator = settings.machine.accel;
  spec.setup = project.setup(spec.variant);
}

bool fits(const config::Settings& settings, const SearchSpec& spec) {
  const auto has_workload = [&](const std::string& name) {
    return std::ranges::count(settings.workloads, name, &config::Workload::name) > 0;
  };
  return (spec.variant.empty() || std::ranges::count(settings.variants, spec.variant) > 0) &&
         std::ranges::all_of(spec.workloads, has_workload) && settings.build &&
         build_ranges_of(config::parse(settings.text, settings.file, spec.variant)) ==
             spec.build_ranges;
}

}  // namespace culprit::bisect
