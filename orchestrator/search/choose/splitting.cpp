#include "search/choose/splitting.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "search/stats/numbers.h"

namespace culprit::search {
namespace {

/// The untried commits strictly between two others.
struct Opening {
  Position before = 0;
  Position after = 0;
  bool bad_before = false;
  bool bad_after = false;

  std::size_t width() const { return after - before; }
};

std::size_t distance_between(Position a, Position b) { return a > b ? a - b : b - a; }

/// The opening most likely to hold a commit that works and divides the gap well.
std::optional<Opening> best_opening(const LineStatus& line, Position before, Position after,
                                    const std::vector<Position>& taken) {
  std::vector<std::pair<Position, bool>> walls;
  for (const TriedCommit& site : line.between(before, after)) {
    if (site.status != TriedCommit::Status::Ready) {
      walls.emplace_back(site.position, site.untestable());
    }
  }
  // Inside a broken stretch a few commits may work, which is worth some tries and no more.
  const std::size_t extent = walls.empty() ? 0 : walls.back().first - walls.front().first;
  const std::size_t widest_left = std::max<std::size_t>(2, extent / 24);
  for (const Position position : taken) {
    if (before < position && position < after) {
      const std::pair wall(position, false);
      walls.insert(std::ranges::lower_bound(walls, wall), wall);
    }
  }
  walls.emplace_back(after, false);

  std::optional<Opening> best;
  double best_worth = 0;
  Opening opening{.after = before};
  for (const auto& [position, bad] : walls) {
    opening = {opening.after, position, opening.bad_after, bad};
    const bool enclosed = opening.bad_before && opening.bad_after;
    const double worth = real(opening.width()) * (enclosed ? 0.4 : 1);
    if (opening.width() > (enclosed ? widest_left : 1) && worth > best_worth) {
      best = opening;
      best_worth = worth;
    }
  }
  return best;
}

Position aim_within(const Opening& opening, double share) {
  const std::size_t width = opening.width();
  if (opening.bad_before != opening.bad_after) {
    // Far enough from a broken commit to clear its stretch, near enough to halve the gap.
    const std::size_t hop = std::min(width / 2, std::max<std::size_t>(24, width / 3));
    return opening.bad_before ? opening.before + hop : opening.after - hop;
  }
  const double along = real(width) * (opening.bad_before ? 0.5 : share);
  return opening.before + std::clamp<std::size_t>(rounded(along), 1, width - 1);
}

/// How many commits in (before, after] are not inert, counting no further than `limit`.
std::size_t count_active(const std::vector<bool>& inert, Position before, Position after,
                         std::size_t limit) {
  std::size_t count = 0;
  for (Position p = before + 1; p <= after && count < limit; ++p) {
    count += inert[p] ? 0 : 1;
  }
  return count;
}

bool has_hints(const LineStatus& line) {
  return line.evidence().inert.size() == line.evidence().length;
}

/// Divides the commits that can matter. Empty when none can: then the hints were wrong.
std::optional<Position> aim_by_hints(const std::vector<bool>& inert, const Opening& opening,
                                     double share) {
  const std::size_t active = count_active(inert, opening.before, opening.after, opening.width());
  if (active == 0) {
    return std::nullopt;
  }
  std::size_t to_pass = std::clamp<std::size_t>(rounded(real(active) * share), 1,
                                                std::max<std::size_t>(active - 1, 1));
  Position position = opening.before;
  while (to_pass > 0) {
    to_pass -= inert[++position] ? 0 : 1;
  }
  return std::min(position, opening.after - 1);
}

/// A commit near `aim` that is built and only needs running, or else `aim`.
Position prefer_built(const LineStatus& line, const Opening& opening, Position aim) {
  std::size_t nearest = opening.width() * 2 / 5 + 1;
  Position best = aim;
  for (const TriedCommit& site : line.between(opening.before, opening.after)) {
    if (site.status == TriedCommit::Status::Ready &&
        distance_between(site.position, aim) < nearest) {
      nearest = distance_between(site.position, aim);
      best = site.position;
    }
  }
  return best;
}

/// A survey point that does not work is replaced by a commit near it, a few times at most.
void add_stand_ins(const LineStatus& line, std::vector<Position>& points) {
  constexpr std::size_t most_tries = 4;
  std::optional<Position> working;
  std::size_t tries = 0;
  for (const TriedCommit& site : line.sites()) {
    tries += site.untestable() ? 1 : 0;
    if (site.status != TriedCommit::Status::Works || site.position > line.surveyed_until()) {
      continue;
    }
    if (working && tries > 0 && tries < most_tries &&
        2 * (site.position - *working) > 3 * line.survey_spacing()) {
      if (const auto position = split_gap(line, *working, site.position)) {
        points.push_back(*position);
      }
    }
    working = site.position;
    tries = 0;
  }
}

/// How far from a broken end to try, given the distances of the nearest commits that fail and
/// work. A stretch is as likely to be ten commits long as a thousand.
std::size_t next_distance(std::size_t failing, std::size_t working) {
  if (working > 8 * (failing + 1)) {
    return rounded(std::sqrt(real(failing + 1) * real(working)));
  }
  return (failing + working) / 2;
}

}  // namespace

std::optional<Position> split_gap(const LineStatus& line, Position before, Position after,
                                  double share, const std::vector<Position>& taken) {
  const auto opening = best_opening(line, before, after, taken);
  if (!opening) {
    return std::nullopt;
  }
  std::optional<Position> aim;
  if (has_hints(line) && !opening->bad_before && !opening->bad_after) {
    aim = aim_by_hints(line.evidence().inert, *opening, share);
  }
  return prefer_built(line, *opening, aim.value_or(aim_within(*opening, share)));
}

bool can_split(const LineStatus& line, Position before, Position after) {
  return after - before > 1 && best_opening(line, before, after, {});
}

std::vector<Position> survey_points(const LineStatus& line) {
  const std::size_t spacing = line.survey_spacing();
  const auto narrower = [](const Opening& a, const Opening& b) {
    return a.width() != b.width() ? a.width() < b.width() : a.before > b.before;
  };
  std::priority_queue<Opening, std::vector<Opening>, decltype(narrower)> wide(narrower);
  const auto consider = [&](Position before, Position after) {
    // It takes two commits that matter for steps to cancel.
    if (after - before > spacing &&
        (!has_hints(line) || count_active(line.evidence().inert, before, after, 2) == 2)) {
      wide.push({before, after});
    }
  };
  Position previous = 0;
  for (const TriedCommit& site : line.between(0, line.surveyed_until())) {
    if (site.status != TriedCommit::Status::Ready) {
      consider(std::exchange(previous, site.position), site.position);
    }
  }
  consider(previous, line.surveyed_until());

  std::vector<Position> points;
  while (!wide.empty() && points.size() < 64 + line.policy().slots) {
    const Opening gap = wide.top();
    wide.pop();
    const std::size_t pieces = (gap.width() + spacing - 1) / spacing;
    points.push_back(prefer_built(line, gap, gap.before + gap.width() * (pieces / 2) / pieces));
    consider(gap.before, points.back());
    consider(points.back(), gap.after);
  }
  add_stand_ins(line, points);
  return points;
}

std::vector<Position> edge_points(const LineStatus& line) {
  std::vector<Position> points;
  if (!line.old_end()) {
    return points;
  }
  std::optional<Position> bad_before;
  std::optional<Position> bad_after;
  for (const TriedCommit& site : line.sites()) {
    if (site.untestable() && site.position < *line.old_end()) {
      bad_before = site.position;
    } else if (site.untestable() && site.position > *line.new_end() && !bad_after) {
      bad_after = site.position;
    }
  }
  if (bad_after && *bad_after - *line.new_end() > 1) {
    points.push_back(line.last() -
                     next_distance(line.last() - *bad_after, line.last() - *line.new_end()));
  }
  if (bad_before && *line.old_end() - *bad_before > 1) {
    points.push_back(next_distance(*bad_before, *line.old_end()));
  }
  return points;
}

}  // namespace culprit::search
