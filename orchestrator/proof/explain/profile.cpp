#include "proof/explain/profile.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "search/stats/numbers.h"

namespace culprit::proof {
namespace {

constexpr double sure_standard_errors = 3;

struct SampleCounts {
  double before = 0;
  double after = 0;
  std::string file;
};

struct ProfileScale {
  double factor = 1;    ///< For the counts after.
  double error = 0.05;  ///< Relative. Two runs on one host differ by at least a little.

  /// How far chance alone could move scaled `after` from `before`.
  double margin(const SampleCounts& counts) const {
    return sure_standard_errors * std::sqrt(counts.before + search::square(factor) * counts.after +
                                            search::square(error * counts.before));
  }
};

/// The median ratio tells which functions did not change; their sums then give a finer one.
ProfileScale scale_between(const std::map<std::string, SampleCounts>& functions) {
  constexpr double least_samples = 20;
  constexpr std::size_t least_functions = 9;
  std::vector<double> ratios;
  for (const auto& [name, counts] : functions) {
    if (counts.before + counts.after >= least_samples) {
      ratios.push_back((counts.before + 0.5) / (counts.after + 0.5));
    }
  }
  if (ratios.size() < least_functions) {
    return {};
  }
  const ProfileScale rough{.factor = search::median(std::move(ratios))};
  SampleCounts unchanged{1, 1};
  for (const auto& [name, counts] : functions) {
    if (!name.starts_with('[') &&
        std::abs(rough.factor * counts.after - counts.before) <= rough.margin(counts)) {
      unchanged.before += counts.before;
      unchanged.after += counts.after;
    }
  }
  return {unchanged.before / unchanged.after,
          std::sqrt(1 / unchanged.before + 1 / unchanged.after + search::square(0.02))};
}

std::map<std::string, SampleCounts> counts_in(const ProfilePair& pair) {
  const auto& [before, after] = pair;
  std::map<std::string, SampleCounts> functions;
  for (const auto& [name, entry] : before.functions) {
    functions[name] = {.before = search::real(entry.samples), .file = entry.file};
  }
  for (const auto& [name, entry] : after.functions) {
    functions[name].after = search::real(entry.samples);
    functions[name].file = entry.file;
  }
  return functions;
}

std::vector<model::FunctionTime> times_in(const ProfilePair& pair) {
  const std::map<std::string, SampleCounts> functions = counts_in(pair);
  const ProfileScale scale = scale_between(functions);
  const double whole = search::real(std::max<std::size_t>(pair[0].samples(), 1));
  std::vector<model::FunctionTime> times;
  times.reserve(functions.size());
  for (const auto& [name, counts] : functions) {
    times.push_back({.name = name,
                     .file = counts.file,
                     .before = counts.before / whole,
                     .after = scale.factor * counts.after / whole,
                     .margin = scale.margin(counts) / whole});
  }
  return times;
}

}  // namespace

ProfilePair sum_of(const std::vector<ProfilePair>& pairs) {
  ProfilePair sum;
  for (const ProfilePair& pair : pairs) {
    for (const std::size_t side : {0, 1}) {
      sum.at(side).source = pair.at(side).source;
      sum.at(side).caveat = pair.at(side).caveat;
      for (const auto& [name, entry] : pair.at(side).functions) {
        sum.at(side).add(name, entry.file, entry.samples);
      }
      for (const auto& [stack, samples] : pair.at(side).stacks) {
        sum.at(side).stacks[stack] += samples;
      }
    }
  }
  return sum;
}

std::array<machine::CallTree, 2> call_trees_of(const std::vector<ProfilePair>& pairs) {
  constexpr double weight = 1000;  // A tree's counts are whole.
  const ProfilePair all = sum_of(pairs);
  if (all[1].stacks.empty()) {
    return {};
  }
  return {all[0].calls(weight), all[1].calls(weight * scale_between(counts_in(all)).factor)};
}

std::vector<model::FunctionTime> compare_profiles(const std::vector<ProfilePair>& pairs,
                                                  const std::vector<std::string>& touched,
                                                  bool gained) {
  constexpr std::size_t most_listed = 30;
  const auto gain = [&](const model::FunctionTime& time) {
    return gained ? time.after - time.before : time.before - time.after;
  };
  std::map<std::string, std::vector<double>> gains;
  for (const ProfilePair& pair : pairs) {
    for (const model::FunctionTime& time : times_in(pair)) {
      gains[time.name].push_back(gain(time));
    }
  }
  std::vector<model::FunctionTime> times = times_in(sum_of(pairs));
  std::erase_if(times, [&](const auto& time) { return gain(time) <= time.margin / 2; });
  for (model::FunctionTime& time : times) {
    // A busy host stalls the guest in one place, for one run. So four pairs in five must each show
    // a third of the gain.
    std::vector<double>& each = gains[time.name];
    each.resize(pairs.size());
    std::ranges::sort(each);
    time.margin = std::max(time.margin, 1.5 * (gain(time) - each[each.size() / 5]));
    time.touched = std::ranges::binary_search(touched, time.file);
  }
  std::ranges::stable_sort(times, std::greater(), [&](const model::FunctionTime& time) {
    return std::pair(gain(time) >= time.margin, gain(time));
  });
  times.resize(std::min(times.size(), most_listed));
  return times;
}

}  // namespace culprit::proof
