#include "bisect/opened_search.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "bisect/proofs.h"
#include "model/errors.h"
#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::bisect {

OpenedSearch::OpenedSearch(const state::State& state, state::StoredSearch row,
                           const std::filesystem::path& config_file,
                           const std::optional<config::Settings>& present)
    : state_(state), row_(std::move(row)), spec_(spec_from_json(row_.details)) {
  const bool own = state::belongs_to(state, row_, config_file);
  config_file_ =
      own ? std::filesystem::absolute(config_file) : state.config_named(row_.config_file);
  if (own && present && present->storable_text != row_.config && fits(*present, spec_)) {
    edited_ = present;
  }
}

config::Settings OpenedSearch::settings() const {
  if (edited_) {
    return config::parse(edited_->text, config_file_, spec_.variant);
  }
  // Only the file has the secrets.
  const bool is_as_stored = state::storable_text_of(config_file_) == row_.config;
  return config::parse(is_as_stored ? vm::read_file(config_file_) : row_.config, config_file_,
                       spec_.variant);
}

state::Source OpenedSearch::source() const {
  if (spec_.is_unmerged) {
    return state::Source::unmerged(state_.folders());
  }
  return row_.kind == state::SearchKind::Nightly
             ? state::Source::mirror(state_.folders())
             : state::Source::configured(settings(), state_.folders());
}

model::Report OpenedSearch::work_out_report(const Completion& completion) const {
  const state::Project project = state::Project::to_read(settings(), source());
  state::RecordedKeys keys(state_.store(), row_.id);
  state::Results results(state_.store(), project, keys, row_.cutoff);
  Bisection bisection(state_.store(), project, results, spec_);
  // Format 1 stored no reports, and named commits without today's checks.
  const bool named_unchecked = row_.finished && !state_.store().report_of(row_.id);
  if (named_unchecked) {
    bisection.waive_checks();
  }
  bisection.plan();
  model::Report report = build_report(state_, project, results, bisection, row_.id);
  if (named_unchecked && !edited_) {
    report.finished = true;
    report.remaining.reset();
  }
  if (completion) {
    completion(report, project.repository());
  }
  return report;
}

model::Report OpenedSearch::report(state::Detail detail, const Completion& completion) const {
  std::optional<model::Report> report = state::saved_report(state_, row_.id, detail);
  // A search that is running saves its report often enough.
  const bool current = state::saved_report_is_current(state_, row_.id) || state_.other_process();
  try {
    if (!report || edited_ || !current) {
      report = work_out_report(completion);
    }
  } catch (const model::InputError& problem) {
    if (!report) {
      throw model::InputError(fmt::format(
          "search {} was stored by an earlier culprit, so its report takes its repository: {}\n"
          "Running the search's command once more stores the report",
          row_.id, problem.what()));
    }
    spdlog::warn("warning: this is the report as it was last saved: {}",
                 support::printable(problem.what()));
  }
  add_proofs(*report, state_.store(), row_.id);
  std::ranges::copy(state_.options_for(config_file_), std::back_inserter(report->compare_options));
  return std::move(*report);
}

}  // namespace culprit::bisect
