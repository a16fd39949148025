#include <memory>

#include "bisect/range_search.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "report/formats/text_layout.h"
#include "report/narrative/narrative.h"

namespace culprit::cli {
namespace {

struct SuspectsOptions {
  bisect::SearchOptions search{.wants_suspects = true};
  OutputOptions output;
};

std::string describe_suspects(const model::Report& found) {
  report::Blocks blocks = report::opening(found);
  const report::Blocks suspects = report::suspects_section(found).blocks;
  blocks.insert(blocks.end(), suspects.begin(), suspects.end());
  if (suspects.empty()) {
    blocks.emplace_back(report::Paragraph{found.undecided.empty()
                                              ? "There is no suspect, since no change is open."
                                              : "There is no suspect: no commit touches code that "
                                                "a profile names. That needs perf or valgrind "
                                                "and an artifact with programs on the host, "
                                                "`symbols` in a guest, or perf over ssh."});
  }
  return report::lay_out(blocks);
}

void print_suspects(const Common& common, const SuspectsOptions& options) {
  const report::Format format = options.output.format();
  const config::Settings settings = config::load(common.config);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  bisect::RangeSearch search(state, settings, options.search);
  Progress progress(search.session());
  const model::Report found = search.run(progress.drive(), {}, progress.listener());
  write_result(
      format == report::Format::Text ? describe_suspects(found) : report::render(found, format),
      options.output.file);
}

}  // namespace

Action define_suspects(CLI::App& command) {
  const auto options = std::make_shared<SuspectsOptions>();
  command.description(
      "Build and profile only the two ends, and guess which commits made the change");
  command.add_option("range", options->search.range, "OLD..NEW, as for `run`");
  add_variant_option(command, options->search.variant);
  add_output_options(command, options->output);
  return [options](const Common& common) {
    print_suspects(common, *options);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
