#include "bench/constants.h"

#include <cmath>
#include <map>
#include <stdexcept>
#include <variant>

#include "search/check_tuning.h"
#include "search/tuning.h"

namespace culprit::bench {
namespace {

using Place = std::variant<double*, std::size_t*, int*>;

/// CMake lists them from the two headers, so none can be forgotten.
std::map<std::string, Place> scalars() {
  using namespace search;
  using namespace search::walks;
  return {
#include "constants.inc"
  };
}

Place place_of(const std::string& name) {
  std::map<std::string, Place> all = scalars();
  for (std::size_t i = 0; i < search::backgrounds.size(); ++i) {
    search::Background& background = search::backgrounds.at(i);
    const std::string number = "." + std::to_string(i);
    all.insert({{"prior" + number, &background.prior},
                {"steps" + number, &background.steps},
                {"jitter" + number, &background.jitter},
                {"wander" + number, &background.wander},
                {"small_changes" + number, &background.small_changes},
                {"trend_odds" + number, &background.trend_odds}});
  }
  if (!all.contains(name)) {
    throw std::invalid_argument("no constant of tuning.h or check_tuning.h is called " + name);
  }
  return all.at(name);
}

}  // namespace

std::vector<std::string> constant_names() {
  std::vector<std::string> names;
  for (const auto& [name, place] : scalars()) {
    names.push_back(name);
  }
  return names;
}

double constant(const std::string& name) {
  return std::visit([](auto* place) { return static_cast<double>(*place); }, place_of(name));
}

void set_constant(const std::string& name, double value) {
  std::visit([&]<typename Number>(Number* place) { *place = static_cast<Number>(value); },
             place_of(name));
}

void assign_constant(const std::string& assignment) {
  const std::size_t sign = assignment.find('=');
  if (sign == std::string::npos) {
    throw std::invalid_argument("write NAME=VALUE in place of " + assignment);
  }
  set_constant(assignment.substr(0, sign), std::stod(assignment.substr(sign + 1)));
}

std::vector<std::pair<std::string, double>> ablations_of(const std::string& name) {
  constexpr double never = 1e6;
  static const std::map<std::string, double> off{{"aimed_risk_share", 1},
                                                 {"bracket_share", 0},
                                                 {"builds_between_checks", never},
                                                 {"builds_between_exact_checks", never},
                                                 {"cancelling_apart", 0},
                                                 {"cancelling_share", 0},
                                                 {"commits_of_a_background", 0},
                                                 {"core_loss", 0},
                                                 {"doubt_about_slow_runs", never},
                                                 {"hint_trust", 0},
                                                 {"jitter_caution", 1},
                                                 {"lead_of_agreeing_runs", 0},
                                                 {"least_background", 1},
                                                 {"least_errors_shown", 0},
                                                 {"least_inliers", 0},
                                                 {"least_outlier_rate", 0},
                                                 {"least_repeats", 0},
                                                 {"least_share_in_quartile", -never},
                                                 {"least_step", 1},
                                                 {"lessening_share", 0},
                                                 {"most_dilution", 1},
                                                 {"most_disputed", never},
                                                 {"most_steps_a_commit", never},
                                                 {"neighbour_error", never},
                                                 {"neighbours_against_jitter", 0},
                                                 {"noise_caution", 0},
                                                 {"odds_of_a_series", 0},
                                                 {"outlier_caution", 1},
                                                 {"risk_of_odd_builds", never},
                                                 {"runs_of_an_odd_build", 0},
                                                 {"runs_of_new_end", 0},
                                                 {"selection_caution", 1},
                                                 {"short_range_worth", 1},
                                                 {"small_series_share", 0},
                                                 {"stray_distance", never},
                                                 {"tolerable_drift", never},
                                                 {"tries_in_a_breakage", never},
                                                 {"trimming", 1},
                                                 {"turns_one_way", never},
                                                 {"wide_start", 1},
                                                 {"widest_start", never},
                                                 {"worth_beside_creep", 1},
                                                 {"worth_beside_one_step", 1},
                                                 {"worth_of_seen_doubt", 1}};
  if (off.contains(name)) {
    return {{"off", off.at(name)}};
  }
  const double usual = constant(name);
  // A chance or a share stays below one.
  const double twice = usual < 1 ? 2 * usual / (1 + usual) : 2 * usual;
  const bool is_count = !std::holds_alternative<double*>(place_of(name));
  return {{"lower", is_count ? std::ceil(usual / 2) : usual / 2}, {"higher", twice}};
}

}  // namespace culprit::bench
