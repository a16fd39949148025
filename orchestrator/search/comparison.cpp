#include "search/comparison.h"

#include <algorithm>
#include <numbers>

#include "model/mapped.h"
#include "search/failures/rate_changes.h"
#include "search/stats/numbers.h"
#include "search/stats/scale.h"

namespace culprit::search {
namespace {

/// Two builds of the same source differ by about this much, as a level, however often they are run.
constexpr double build_jitter = 0.1;

struct Centre {
  double level = 0;
  double margin = 0;
};

/// Outliers are left out, unless there are several, all on one side, that move the mean by a step.
Centre centre_of(const std::vector<double>& levels, double risk) {
  TrimmedMean mean = trimmed_mean(levels);
  const TrimmedMean plain = trimmed_mean(levels, 0);
  const double shift = plain.mean - mean.mean;
  const auto outliers = [&](double side) {
    return std::ranges::count_if(levels,
                                 [&](double level) { return (level - mean.mean) / side > 2; });
  };
  if (std::abs(shift) >= 1 && outliers(shift) > 1 && outliers(-shift) == 0) {
    mean = plain;
  }
  return {mean.mean, critical_value(risk, mean.degrees_of_freedom) * mean.error};
}

bool is_number(const std::optional<double>& value) { return value && std::isfinite(*value); }

std::vector<double> numbers_in(const Rounds& rounds) {
  std::vector<double> numbers;
  for (const auto& value : rounds) {
    if (is_number(value)) {
      numbers.push_back(*value);
    }
  }
  return numbers;
}

/// Judges the cells of one metric.
class RowJudge {
 public:
  RowJudge(const model::Metric& metric, const std::vector<Rounds>& columns,
           const ComparisonLimits& limits, double risk)
      : metric_(&metric),
        columns_(&columns),
        limits_(&limits),
        scale_(metric, mapped(columns, numbers_in)),
        risk_(risk) {}

  model::Row judge() const {
    model::Row row{*metric_};
    for (std::size_t column = 0; column < columns_->size(); ++column) {
      model::Cell& cell = row.cells.emplace_back(describe((*columns_)[column]));
      if (column == 0) {
        cell.verdict = model::Verdict::Baseline;
      } else {
        compare(cell, (*columns_)[column], scale_.level(row.cells.front().centre));
      }
    }
    return row;
  }

 private:
  model::Cell describe(const Rounds& rounds) const {
    std::vector<double> levels = numbers_in(rounds);
    if (levels.empty()) {
      return {};
    }
    if (std::ranges::min(levels) == std::ranges::max(levels)) {
      return {levels.size(), levels.front(), {levels.front(), levels.front()}};
    }
    for (double& level : levels) {
      level = scale_.level(level);
    }
    const Centre centre = centre_of(levels, 1 - limits_->confidence);
    return {
        levels.size(),
        scale_.value(centre.level),
        {scale_.value(centre.level - centre.margin), scale_.value(centre.level + centre.margin)}};
  }

  void compare(model::Cell& cell, const Rounds& rounds, double base) const {
    const Rounds& first = columns_->front();
    std::vector<double> differences;
    for (std::size_t round = 0; round < std::min(first.size(), rounds.size()); ++round) {
      if (is_number(first[round]) && is_number(rounds[round])) {
        differences.push_back(scale_.level(*rounds[round]) - scale_.level(*first[round]));
      }
    }
    if (differences.size() < 2) {
      return;
    }
    // Looks at a growing sample overlap, so their chances of error add up as its logarithm does.
    const double growth =
        real(limits_->most_rounds) / real(std::max<std::size_t>(limits_->least_rounds, 1));
    const Centre change = centre_of(differences, risk_ / (1 + 4 * std::log(std::max(growth, 1.0))));
    const double jitter = limits_->jitter ? scale_.distance(*limits_->jitter) : build_jitter;
    double margin =
        std::hypot(change.margin, critical_value(risk_, 1000) * jitter * std::numbers::sqrt2);
    // The limit keeps the interval of two discordant rounds finite.
    cell.difference = scale_.difference(base, base + change.level,
                                        std::min(margin, 200 + 2 * std::abs(change.level)));
    if (differences.size() < std::min(limits_->least_rounds, limits_->most_rounds)) {
      return;
    }
    margin += scale_.blur(base, base + change.level);
    if (std::abs(change.level) > margin &&
        std::abs(cell.difference->after - cell.difference->before) >= metric_->min_change) {
      cell.verdict = cell.difference->regression ? model::Verdict::Worse : model::Verdict::Better;
    } else if (std::abs(change.level) + margin < 1) {
      cell.verdict = model::Verdict::WithinNoise;
    }
  }

  const model::Metric* metric_;
  const std::vector<Rounds>* columns_;
  const ComparisonLimits* limits_;
  Scale scale_;
  double risk_;
};

/// Its runs agree to the last digit, which is too coarse for more of them to decide anything.
bool lacks_digits(const model::Metric& metric, const model::Cell& cell) {
  const double digit = metric.last_digit_of(cell.centre);
  return cell.interval.high - cell.interval.low < digit &&
         2 * digit > metric.threshold * std::abs(cell.centre);
}

/// Whether a column's next round could still tell something.
bool wants_round(const std::vector<Rounds>& own, const std::vector<model::Row>& rows,
                 std::size_t column, const ComparisonLimits& limits) {
  std::size_t rounds = 0;
  for (const Rounds& values : own) {
    rounds = std::max(rounds, values.size());
  }
  return rounds < limits.most_rounds &&
         std::ranges::any_of(
             rows,
             [&](const model::Row& row) {
               const model::Cell& cell = row.cells[column];
               const bool open = row.metric.bisect && cell.verdict == model::Verdict::Undecided &&
                                 row.cells.front().runs > 0 && !lacks_digits(row.metric, cell);
               return cell.runs > 0 && (open || cell.runs < limits.least_rounds);
             });
}

}  // namespace

model::Verdict compare_failures(const model::FailureCount& first,
                                const model::FailureCount& second) {
  const double chance =
      rate_changes({first, second}, {unasked.prior}, usual_least_change).front().chance[Up];
  if (chance >= sure_of_a_rate) {
    return model::Verdict::Worse;
  }
  return second.failed > 0 && chance > unasked.doubt_left ? model::Verdict::Undecided
                                                          : model::Verdict::WithinNoise;
}

ComparisonPlan plan_comparison(const std::vector<model::Metric>& metrics,
                               const std::vector<std::vector<Rounds>>& values,
                               const ComparisonLimits& limits) {
  ComparisonPlan plan;
  const double cells = real(metrics.size()) * (real(values.size()) - 1);
  bool started = false;
  for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
    std::vector<Rounds> columns;
    for (const auto& column : values) {
      columns.push_back(metric < column.size() ? column[metric] : Rounds());
      started = started || !columns.back().empty();
    }
    plan.rows.push_back(
        RowJudge(metrics[metric], columns, limits, (1 - limits.confidence) / std::max(cells, 1.0))
            .judge());
  }
  for (std::size_t column = 0; column < values.size(); ++column) {
    if (!started || wants_round(values[column], plan.rows, column, limits)) {
      plan.another_round.push_back(column);
    }
  }
  const auto has_baseline = [](const model::Row& row) { return row.cells.front().runs > 0; };
  if (!plan.another_round.empty() && plan.another_round.front() != 0 &&
      std::ranges::any_of(plan.rows, has_baseline)) {
    plan.another_round.insert(plan.another_round.begin(), 0);
  }
  return plan;
}

}  // namespace culprit::search
