#include "bisect/search_spec.h"

#include "state/json.h"

namespace culprit::model {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Setup, system, machine, workload, instruction_clock,
                                                commit_url)
}  // namespace culprit::model

namespace culprit::run {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SearchSpec, range, config_range, old_end, new_end,
                                                variant, workloads, build_ranges, accelerator, only,
                                                top, suspects, expect, searched_until, setup,
                                                last_probe)

std::string spec_to_json(const SearchSpec& spec) { return json_text(spec); }

SearchSpec spec_from_json(const std::string& json) {
  return nlohmann::json::parse(json).get<SearchSpec>();
}

std::vector<std::string> build_ranges_of(const config::Settings& settings) {
  std::vector<std::string> ranges;
  for (const config::BuildRange& range : settings.build.value_or(config::Build()).ranges) {
    ranges.push_back(range.commits);
  }
  return ranges;
}

}  // namespace culprit::run
