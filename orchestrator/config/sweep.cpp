#include "config/sweep.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <set>

namespace culprit::config {
namespace {

constexpr std::size_t most_points = 64;

std::vector<Value> values_to_sweep(const std::string& name, const Value& list) {
  static const RE2 identifier(R"([A-Za-z_]\w*)");
  static const RE2 plain(R"([\w.+%/:@ -]{1,40})");
  if (!RE2::FullMatch(name, identifier)) {
    list.refuse("this cannot name a variable or an option. Use letters, digits and underscores.");
  }
  std::set<std::string> seen;
  for (const Value& value : list.list()) {
    if (!RE2::FullMatch(value.word(), plain)) {
      value.refuse(
          R"(a point has at most 40 letters, digits, spaces and ".+-_%/:@". Sweep a short )"
          "name, and let the command say what it stands for.");
    }
    if (!seen.insert(value.word()).second) {
      value.refuse(fmt::format(R"("{}" stands here twice. Remove one.)", value.word()));
    }
  }
  if (seen.empty()) {
    list.refuse("this has no values. List some, like [1, 2, 4], or remove it.");
  }
  return list.list();
}

}  // namespace

std::vector<Point> points_of(Table workload) {
  std::vector<Point> points(1);
  const auto sweep = workload.get("sweep");
  for (const auto& [name, list] : sweep ? sweep->entries() : Entries()) {
    const std::vector<Value> values = values_to_sweep(name, list);
    if (points.size() * values.size() > most_points) {
      sweep->refuse(fmt::format("this makes more than {} points. List fewer values.", most_points));
    }
    std::vector<Point> longer;
    for (const Point& start : points) {
      for (const Value& value : values) {
        longer.emplace_back(start).emplace_back(name, value);
      }
    }
    points = std::move(longer);
  }
  return points;
}

std::string name_of(const Point& point) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : point) {
    parts.push_back(name + "=" + value.word());
  }
  return fmt::to_string(fmt::join(parts, ","));
}

std::optional<unsigned> cpu_share_in(const Value& value) {
  constexpr unsigned most_percent = 100'000;
  if (!value.word().ends_with('%')) {
    return std::nullopt;
  }
  unsigned percent = 0;
  if (!RE2::FullMatch(value.word(), R"((\d+) *%)", &percent) || percent == 0 ||
      percent > most_percent) {
    value.refuse(
        R"(this is no share of the CPUs. Write a whole percentage, like "50%" or "200%".)");
  }
  return percent;
}

}  // namespace culprit::config
