#include "search/choose/probe_batch.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <random>
#include <utility>

namespace culprit::search {
namespace {

/// On a machine that seems still, an old build is run again after this many new ones.
constexpr std::size_t builds_between_checks = 10;

/// Whether the latest runs were all of new builds, and so could not have shown the machine moving.
bool check_is_due(const LineStatus& line, bool exact) {
  const auto& runs = line.evidence().runs;
  std::vector<std::optional<std::size_t>> first_seen(line.subjects());
  std::size_t checked = 0;
  std::size_t seen = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    auto& first = first_seen[line.subject_of_run(i)];
    if (!first) {
      first = ++seen;
    } else if (*first + 3 <= seen) {
      checked = seen;
    }
  }
  return seen >= checked + builds_between_checks * (exact ? 3 : 1);
}

bool needs_reference(const Analysis& analysis) {
  const double doubt = analysis.series.drift.next_doubt;
  return analysis.searched && doubt > 0.5 * square(analysis.priors.sigma) && doubt > square(0.12);
}

}  // namespace

ProbeBatch::ProbeBatch(const LineStatus& line, const std::vector<Analysis>& analyses)
    : line_(&line), analyses_(&analyses) {
  for (const model::LineProbe& probe : line.evidence().pending) {
    busy_.insert(probe.positions.begin(), probe.positions.end());
  }
}

std::vector<Position> ProbeBatch::being_tried() const {
  std::vector<Position> positions;
  std::ranges::copy_if(busy_, std::back_inserter(positions), [this](Position position) {
    const TriedCommit* site = line_->site(position);
    return !site || site->status == TriedCommit::Status::Ready;
  });
  return positions;
}

void ProbeBatch::measure(const std::vector<Position>& positions, std::size_t runs) {
  bool ready = true;
  for (const Position position : positions) {
    const bool built = line_->site(position) != nullptr;
    ready = ready && built && !is_busy(position);
    if (!built && !full() && busy_.insert(position).second) {
      probes_.push_back({model::LineProbe::Kind::Build, {position}});
    }
  }
  if (!ready || full() || positions.empty()) {
    return;
  }
  busy_.insert(positions.begin(), positions.end());
  std::vector<Position> block = interleave(positions, runs);
  if (const auto reference = reference_for(positions)) {
    const auto middle = (block.size() + line_->evidence().runs.size() % 2) / 2;
    block.insert(block.begin() + static_cast<std::ptrdiff_t>(middle), *reference);
  }
  probes_.push_back({model::LineProbe::Kind::Run, std::move(block)});
}

/// The build whose level is best known, when the machine's speed has to be read from it.
std::optional<Position> ProbeBatch::reference_for(const std::vector<Position>& positions) const {
  const bool exact = std::ranges::all_of(*analyses_, [](const Analysis& analysis) {
    return !analysis.searched || analysis.series.noise.exact();
  });
  const bool due =
      probes_.empty() && line_->evidence().pending.empty() && check_is_due(*line_, exact);
  if (positions.size() > 1 || !(due || std::ranges::any_of(*analyses_, needs_reference))) {
    return std::nullopt;
  }
  const std::size_t subject = line_->site(positions.front())->subject;
  const TriedCommit* best = nullptr;
  const auto merit = [this](const TriedCommit& site) {
    const Attempts& attempts = line_->attempts(site.subject);
    return real(attempts.good) - real(attempts.failed);
  };
  for (const TriedCommit& site : line_->sites()) {
    if (site.status == TriedCommit::Status::Works && site.subject != subject &&
        (!best || merit(site) > merit(*best))) {
      best = &site;
    }
  }
  return best ? std::optional(best->position) : std::nullopt;
}

/// ABBA, with A drawn by lot at first and then taken in turn: neither a steady drift nor the order
/// of runs favours a commit.
std::vector<Position> ProbeBatch::interleave(std::vector<Position> positions,
                                             std::size_t runs) const {
  std::minstd_rand lots(line_->policy().seed * 7919 + line_->evidence().runs.size() * 104'729 +
                        positions.front());
  lots.discard(2);
  bool reverse = lots() > std::minstd_rand::max() / 2;
  const auto& earlier = line_->evidence().runs;
  for (std::size_t i = 0; i + 1 < earlier.size(); ++i) {
    const bool opens = (i == 0 || earlier[i - 1].block != earlier[i].block) &&
                       earlier[i].block == earlier[i + 1].block;
    if (opens && std::ranges::is_permutation(
                     positions, std::array{earlier[i].position, earlier[i + 1].position})) {
      reverse = earlier[i].position == positions.front();
    }
  }
  std::vector<Position> block;
  for (std::size_t round = 0; round < runs; ++round) {
    if (std::exchange(reverse, true)) {
      std::ranges::reverse(positions);
    }
    block.insert(block.end(), positions.begin(), positions.end());
  }
  return block;
}

}  // namespace culprit::search
