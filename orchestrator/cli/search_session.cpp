#include "cli/search_session.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "bisect/report_builder.h"
#include "cli/narrator.h"
#include "cli/workplace.h"
#include "model/errors.h"
#include "support/digest.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

void choose_ends(run::Lab& lab, run::SearchSpec& spec, const std::string& range) {
  if (range.empty()) {
    throw model::InputError(fmt::format(
        "no range to search. Give one, as in `culprit run v6.1..v6.6`, or set `range` under "
        "[source] in {}",
        lab.settings().file.string()));
  }
  const history::Range ends = lab.repository().resolve_range(range, lab.settings().source.branch);
  spec.range = range;
  spec.old_end = ends.old_end;
  spec.new_end = ends.new_end;
}

model::CommitId resolve_suspect(run::Lab& lab, const run::SearchSpec& spec,
                                const std::string& name) {
  const history::Repository& repository = lab.repository();
  const model::CommitId suspect = repository.resolve(name, lab.settings().source.branch);
  if (repository.is_ancestor(suspect, spec.old_end) ==
      repository.is_ancestor(suspect, spec.new_end)) {
    throw model::InputError(
        fmt::format("--suspect {} is not in {}. Name a commit that only one of the ends contains",
                    name, spec.range));
  }
  return suspect;
}

}  // namespace

void complete_spec(run::Lab& lab, run::SearchSpec& spec) {
  const config::Settings& settings = lab.settings_of(spec.variant);
  if (spec.workloads.empty()) {
    for (const config::Workload& workload : settings.workloads) {
      spec.workloads.push_back(workload.name);
    }
  }
  spec.config_range = settings.source.range;
  spec.build_ranges = run::build_ranges_of(settings);
  spec.accelerator = settings.machine.accel == config::Accel::Kvm ? "kvm" : "tcg";
  spec.setup = lab.setup(spec.variant);
}

PreparedSearch prepare_search(const Common& common, const SearchOptions& options) {
  auto lab = open_lab(common, run::Lab::Access::Measure);
  const config::Settings& settings = lab->settings();
  const auto row = lab->store().latest_search({run::run_kind});
  const auto last = row ? std::optional(run::spec_from_json(row->details)) : std::nullopt;
  run::SearchSpec spec;
  if (options.range.empty() && last && last->config_range == settings.source.range &&
      (!row->finished || settings.source.range.empty())) {
    spec = {.range = last->range, .old_end = last->old_end, .new_end = last->new_end};
    spec.variant = std::ranges::count(settings.variants, last->variant) > 0 ? last->variant : "";
  } else {
    choose_ends(*lab, spec, options.range.empty() ? settings.source.range : options.range);
  }
  if (last && last->old_end == spec.old_end && last->new_end == spec.new_end) {
    hold_accelerator_of(*lab, *last);
  }
  spec.variant = options.variant.value_or(spec.variant);
  spec.workloads = options.workloads;
  spec.only = options.only;
  spec.top = options.top;
  spec.expect = options.expect;
  for (const std::string& suspect : options.suspects) {
    spec.suspects.push_back(resolve_suspect(*lab, spec, suspect));
  }
  complete_spec(*lab, spec);
  return {std::move(lab), std::move(spec)};
}

model::Report pursue(run::Lab& lab, const run::SearchSpec& spec, const std::string& kind,
                     const std::string& ends, const run::Limits& limits) {
  run::Bisection bisection(lab, spec);
  bisection.review();
  std::string identity = ends;
  for (const run::WorkloadState& state : bisection.states()) {
    identity += state.gathered.series.front();
  }
  const auto record = [&](std::optional<db::Id> last_probe) {
    run::SearchSpec stored = spec;
    stored.last_probe = last_probe;
    return lab.take_up(kind, support::digest_of_bytes(identity), run::spec_to_json(stored));
  };
  const db::Id search = record(std::nullopt);
  lab.store().set_finished(search, false);
  const model::Cost spent = lab.cost_of(search);
  spdlog::info("{} {}: {}, on {}", spent.builds + spent.runs > 0 ? "continuing" : "searching",
               support::one_line(spec.range),
               support::count_of(bisection.states().front().answer.report.length - 1, "commit"),
               spec.setup.machine);

  Narrator narrator(lab, bisection);
  measure(lab, narrator, limits, [&] { return progress_lines(lab, bisection); });
  bisection.review();
  model::Report report = run::build_report(lab, bisection, search);
  lab.store().set_finished(record(lab.store().last_probe()), report.finished);
  return report;
}

model::Report run_search(const Common& common, const SearchOptions& options) {
  const auto [lab, spec] = prepare_search(common, options);
  return pursue(*lab, spec, run::run_kind, spec.old_end.hex() + spec.new_end.hex(), options.limits);
}

bool has_regression(const model::Report& report) {
  return std::ranges::any_of(
             report.steps,
             [](const model::Step& step) { return step.span.difference.regression; }) ||
         std::ranges::any_of(report.failures, &model::FailedStretch::reaches_new_end);
}

}  // namespace culprit::cli
