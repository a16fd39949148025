#include "narrow/narrow.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compare/comparison.h"
#include "model/errors.h"
#include "narrow/inner_commits.h"
#include "narrow/variant_change.h"
#include "proof/direct_run.h"

namespace culprit::narrow {
namespace {

const model::Share whole_step{1, {1, 1}};

/// Does `work` on a step that shows again, and notes whether it came to an end.
void narrow_with(Meter& meter, model::Narrowing& found, const std::function<void()>& work) {
  try {
    meter.examine(found, work);
    found.finished = true;
  } catch (const control::OutOfBudget&) {
    found.finished = false;
  }
}

void narrow_commits(Meter& meter, model::Step::Kind kind, NarrowedStep& narrowed) {
  constexpr double least_worth_splitting = 0.25;
  model::Narrowing& found = narrowed.narrowing;
  FoundInRange sides{{.share = whole_step}, meter.step().base, meter.step().trial};
  if (kind == model::Step::Kind::Range) {
    sides = find_in_range(meter);
    found.commits.push_back(sides.inner);
    found.parts = sides.mend;
    found.all_parts = sides.all_parts;
    found.share = sides.inner.share;
  }
  if (!sides.mend.empty() || sides.inner.share.value.value_or(0) < least_worth_splitting) {
    return;
  }
  const CommitChange change(meter.session(), sides.before, sides.after);
  const Selection needed = narrow_change(meter, change, sides.inner.share, found);
  if (needed.size() < change.parts().size()) {
    narrowed.patch = keep_file(meter.session().state, change.patch_of(needed), ".patch");
  }
  for (const std::size_t part : needed) {
    const auto inner = change.file_of(part).submodule
                           ? find_in_submodule(meter, change, needed, part)
                           : std::nullopt;
    if (inner) {
      found.commits.push_back(*inner);
    }
  }
}

/// The largest regression, or else the largest improvement.
const model::Row& row_to_narrow(const model::Comparison& comparison, const std::string& metric) {
  const model::Row* chosen = nullptr;
  const auto rank = [](const model::Row* row) {
    return std::pair(row->cells.back().difference->regression,
                     row->cells.back().difference->magnitude);
  };
  std::vector<std::string> names;
  for (const model::Row& row : comparison.rows) {
    const model::Verdict verdict = row.cells.back().verdict;
    names.push_back(row.metric.name);
    if ((metric.empty() ? row.metric.bisect : row.metric.name == metric) &&
        (verdict == model::Verdict::Worse || verdict == model::Verdict::Better) &&
        (chosen == nullptr || rank(&row) > rank(chosen))) {
      chosen = &row;
    }
  }
  if (chosen != nullptr) {
    return *chosen;
  }
  for (const model::Column& column : comparison.columns) {
    if (column.failure) {
      throw model::InputError(fmt::format("{} fails ({}): {}\nBoth variants have to work",
                                          column.label, model::name_of(column.failure->kind),
                                          column.failure->reason));
    }
  }
  if (!metric.empty() && std::ranges::count(names, metric) == 0) {
    throw model::InputError(
        fmt::format("there is no metric \"{}\". Choose from: {}", metric, fmt::join(names, ", ")));
  }
  throw model::InputError(
      fmt::format("the two variants were not shown to differ in {}, so there is nothing to narrow. "
                  "`culprit compare` has the figures",
                  metric.empty() ? "any metric" : metric));
}

/// The workload of a comparison's metric, and the metric's name there.
model::MetricId origin_among(const config::Settings& settings,
                             const std::vector<std::string>& workloads, const std::string& label) {
  for (const std::string& workload : workloads) {
    for (const config::Metric& metric : state::workload_named(settings, workload).metrics) {
      if (model::MetricId id{workload, metric.judged.name};
          model::label_of(id, workloads) == label) {
        return id;
      }
    }
  }
  return {};
}

}  // namespace

NarrowedStep narrow_step(const control::Budget& budget, const bisect::MeasuredStep& step,
                         model::Step::Kind kind) {
  state::Session& session = budget.session();
  Meter meter(budget, pairing_of(session, step));
  NarrowedStep narrowed{{.metric = step.span.metric}};
  narrow_with(meter, narrowed.narrowing, [&] { narrow_commits(meter, kind, narrowed); });
  bisect::store_narrowing(session.state.store(), step, step.series, narrowed.narrowing);
  return narrowed;
}

model::Comparison narrow_variants(const control::Budget& budget, const VariantQuestion& question,
                                  std::vector<std::string>& progress) {
  state::Session& session = budget.session();
  const config::Settings& settings = session.project.settings();
  const history::Repository& repository = session.project.repository();
  const model::CommitId commit =
      question.revision.empty() ? repository.tip_of(settings.source.branch)
                                : repository.resolve(question.revision, settings.source.branch);
  model::Comparison comparison =
      compare::run_comparison(
          session,
          {.names = {question.revision.empty() ? commit.brief() : question.revision},
           .variants = question.variants,
           .workloads = question.workloads},
          budget.drive(), budget.left(), progress)
          .comparison;
  progress.clear();
  if (!comparison.finished) {
    return comparison;
  }

  model::Narrowing found{.metric = row_to_narrow(comparison, question.metric).metric.name,
                         .variants = question.variants};
  const auto [workload, metric] =
      origin_among(settings, state::workloads_named(settings, question.workloads), found.metric);
  const state::Target first = session.project.target_at(commit, question.variants.front());
  const state::Target second = session.project.target_at(commit, question.variants.back());
  Meter meter(budget, {first, second, workload, metric});
  narrow_with(meter, found, [&] {
    proof::EnsureBuilt builds(session, {first, second});
    if (budget.drive()(builds, budget.left()) == control::Ending::OutOfBudget) {
      throw control::OutOfBudget();
    }
    narrow_change(meter, VariantChange(session, first, second), whole_step, found);
  });
  bisect::store_narrowing(session.state.store(),
                          {.span = {.before = commit, .after = commit},
                           .metric = metric,
                           .series = session.keys.series_of(second, workload)},
                          session.keys.series_of(first, workload), found);
  bisect::add_narrowings(comparison, session.state.store());
  return comparison;
}

}  // namespace culprit::narrow
