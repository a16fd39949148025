#include "build/ranges.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <set>
#include <string>
#include <utility>

#include "model/errors.h"

namespace culprit::build {

RangeRules::RangeRules(const history::Repository& repository, const config::Settings& settings)
    : repository_(&repository) {
  if (!settings.build) {
    return;
  }
  for (const config::BuildRange& range : settings.build->ranges) {
    const std::string place =
        fmt::format("{}: [[build.range]] \"{}\"", settings.file.string(), range.commits);
    const auto resolve = [&](const std::string& name) -> std::optional<model::CommitId> {
      if (boost::trim_copy(name).empty()) {
        return std::nullopt;
      }
      try {
        return repository.resolve(name, settings.source.branch);
      } catch (const model::InputError& error) {
        throw model::InputError(fmt::format("{}: {}", place, error.what()));
      }
    };
    const std::size_t dots = range.commits.find("..");
    const std::string first = range.commits.substr(0, dots);
    const std::string last = dots == std::string::npos ? first : range.commits.substr(dots + 2);
    const Ends ends{.first = resolve(first), .last = resolve(last)};
    if (ends.first && is_over(ends, *ends.first)) {
      throw model::InputError(
          fmt::format("{}: its ends are swapped; write {}..{}", place, last, first));
    }
    ranges_.push_back(ends);
  }
}

bool RangeRules::has_begun(const Ends& ends, const model::CommitId& commit) const {
  return !ends.first || repository_->is_ancestor(*ends.first, commit);
}

bool RangeRules::is_over(const Ends& ends, const model::CommitId& commit) const {
  return ends.last && *ends.last != commit && repository_->is_ancestor(*ends.last, commit);
}

std::vector<std::size_t> RangeRules::active_at(const model::CommitId& commit) const {
  std::vector<std::size_t> active;
  for (std::size_t index = 0; index < ranges_.size(); ++index) {
    if (has_begun(ranges_[index], commit) && !is_over(ranges_[index], commit)) {
      active.push_back(index);
    }
  }
  return active;
}

std::vector<Segment> RangeRules::segments(std::span<const model::CommitId> line) const {
  // Along a line, a range that has begun or is over stays so, and halving finds where.
  const auto first_where = [&](const auto& holds) {
    const auto found = std::ranges::partition_point(
        line, [&](const model::CommitId& commit) { return !holds(commit); });
    return static_cast<std::size_t>(found - line.begin());
  };
  std::set<std::size_t> edges{0};
  for (const Ends& ends : ranges_) {
    edges.insert(first_where([&](const auto& commit) { return has_begun(ends, commit); }));
    edges.insert(first_where([&](const auto& commit) { return is_over(ends, commit); }));
  }
  edges.erase(line.size());
  std::vector<Segment> segments;
  for (const std::size_t edge : edges) {
    std::vector<std::size_t> active = active_at(line[edge]);
    if (segments.empty() || segments.back().active != active) {
      segments.push_back({.first = edge, .active = std::move(active)});
    }
  }
  return segments;
}

config::Build with_pinned_picks(const history::Repository& repository, config::Build build) {
  const auto pin = [&](std::vector<std::string>& picks) {
    for (std::string& pick : picks) {
      try {
        pick = repository.resolve(pick).hex();
      } catch (const model::InputError& error) {
        throw model::InputError(fmt::format("build.cherry_pick: {}", error.what()));
      }
    }
  };
  pin(build.cherry_pick);
  for (config::BuildRange& range : build.ranges) {
    pin(range.cherry_pick);
  }
  return build;
}

}  // namespace culprit::build
