#include <limits>

#include "config/sections.h"

namespace culprit::config {

double parse_threshold(const Value& value) {
  const double threshold = value.percentage();
  if (threshold <= 0) {
    value.refuse(R"(this must be above zero, and holds for both directions. Write one like "5%".)");
  }
  return threshold;
}

Search parse_search(Table table, double& threshold) {
  Search search;
  table.read("threshold", threshold, parse_threshold);
  if (const auto value = table.get("confidence")) {
    search.confidence = value->percentage();
    if (search.confidence < 0.5 || search.confidence >= 1) {
      value->refuse(R"(this must be at least 50% and below 100%. Write one like "99%".)");
    }
  }
  if (const auto value = table.get("resolution")) {
    search.resolution = value->percentage();
    if (search.resolution <= 0 || search.resolution > 1) {
      value->refuse(R"(this must be above 0% and at most 100%. Write one like "12.5%".)");
    }
  }
  table.read("jobs", search.jobs, 1, 1024);
  table.read("profiles", search.profiles);
  if (const auto value = table.get("build_cost")) {
    search.build_cost = value->number();
    if (*search.build_cost < 0) {
      value->refuse("this cannot be negative. Write how many runs take as long as one build.");
    }
  }
  if (const auto value = table.get("seed")) {
    search.seed = value->whole_number(0, std::numeric_limits<std::uint64_t>::max());
  }
  if (const auto value = table.get("failure_rate")) {
    search.failure_rate = value->percentage();
    if (*search.failure_rate < least_failure_rate || *search.failure_rate > 1) {
      value->refuse(R"(this must be from 0.1% to 100%. For one run in twenty, write "5%".)");
    }
  }
  table.refuse_unknown_keys();
  return search;
}

}  // namespace culprit::config
