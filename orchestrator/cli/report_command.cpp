#include <fmt/format.h>

#include <memory>

#include "bisect/proofs.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "model/errors.h"
#include "nightly/journal_report.h"
#include "report/render.h"

namespace culprit::cli {

namespace {

struct ReportOptions {
  std::optional<state::SearchId> search;
  std::string variant;
  OutputOptions output;
};

std::string render_search(const Common& common, const ReportOptions& options) {
  const report::Format format = options.output.format();
  const ReadOnly reading(common);
  const auto shown = reading.search_to_show(options.search, options.variant);
  const state::StoredSearch row =
      shown ? *shown : state::chosen_search(reading.state, common.config, {}, state::all_kinds);
  if (row.kind != state::SearchKind::Compare) {
    return report::render(
        nightly::report_of(reading.state, reading.open(row), state::Detail::WithMeasurements),
        format);
  }
  auto comparison = state::saved_comparison(reading.state, row.id);
  if (!comparison) {
    throw model::InputError(
        fmt::format("comparison {} has saved no table yet. Give its `culprit compare` again, which "
                    "keeps its runs",
                    row.id));
  }
  bisect::add_narrowings(*comparison, reading.state.store());
  return report::render(*comparison, format);
}

}  // namespace

Action define_report(CLI::App& command) {
  const auto options = std::make_shared<ReportOptions>();
  command.description("Print a search's findings, also during a run");
  add_search_option(command, options->search);
  add_variant_option(command, options->variant);
  add_output_options(command, options->output);
  return [options](const Common& common) {
    write_result(render_search(common, *options), options->output.file);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
