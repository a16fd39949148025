#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <string>

#include "bisect/range_search.h"
#include "build/build.h"
#include "cli/commands.h"
#include "cli/demo/generator.h"
#include "cli/demo/history_spec.h"
#include "cli/demo/kernel_source.h"
#include "cli/demo/score.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "config/settings.h"
#include "history/repository.h"
#include "model/errors.h"
#include "report/render.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/host_state.h"

namespace culprit::cli {
namespace {

struct DemoOptions {
  std::filesystem::path folder;
  std::filesystem::path source;
  bool full = false;
  control::Limits limits;
};

/// Writes what `folder` still lacks; what is there, edited or not, stays.
void set_up_demo(const std::filesystem::path& folder, const std::filesystem::path& source,
                 const demo::HistorySpec& spec) {
  const std::filesystem::path config = folder / "culprit.toml";
  const std::string_view heading = "# Written by `culprit demo`";
  if (std::filesystem::exists(folder) && !std::filesystem::is_empty(folder) &&
      !vm::read_if_present(config).starts_with(heading)) {
    throw model::InputError(fmt::format(
        "{} holds something other than a demo; name a new or an empty folder", folder.string()));
  }
  for (const std::string name : {"culprit.toml", "small.config"}) {
    if (!std::filesystem::exists(folder / name)) {
      vm::write_file(folder / name, demo::embedded_files().at("files/" + name));
    }
  }
  if (!std::filesystem::exists(folder / "linux.git")) {
    build::check_tools(config::load(config));
    const std::filesystem::path archive = source.empty() ? demo::installed_kernel_source() : source;
    spdlog::info(
        "importing {}, less the drivers and architectures that a tiny kernel does "
        "without, and making up {} on top",
        archive.string(), support::count_of(spec.commits, "commit"));
    demo::generate_history(archive, spec, folder / "linux.git");
  }
}

std::vector<model::CommitId> demo_commits(const std::filesystem::path& folder,
                                          const demo::HistorySpec& spec) {
  const auto repository = history::Repository::open(folder / "linux.git");
  std::vector<model::CommitId> line = repository.path(std::nullopt, repository.resolve("new"));
  if (line.size() != spec.commits + 1) {
    throw model::InputError(
        fmt::format("{} holds a demo of {}, not {}; add or drop --full, or name another folder",
                    folder.string(), support::count_of(line.size() - 1, "commit"), spec.commits));
  }
  return line;
}

ExitCode run_demo(Common common, const DemoOptions& options) {
  if (vm::host_architecture() != "x86_64") {
    throw model::InputError(
        "the demo plants its slowdowns in an x86-64 kernel, which runs this host's programs; on " +
        vm::host_architecture() + ", start with `culprit init` in a clone of Linux");
  }
  const demo::HistorySpec spec = options.full ? demo::full_history() : demo::short_history();
  const char* usual_folder = options.full ? "culprit-demo-full" : "culprit-demo";
  const std::filesystem::path folder = options.folder.empty() ? usual_folder : options.folder;
  spdlog::info("the demo is in {}: its kernel is real, and its history is made up",
               folder.string());
  set_up_demo(folder, options.source, spec);
  const std::vector<model::CommitId> line = demo_commits(folder, spec);

  spdlog::info("searching as `culprit run` would there, told nothing of what was planted");
  common.config = folder / "culprit.toml";
  const config::Settings settings = config::load(common.config);
  const auto state = state::State::to_measure(state_folder(common), settings.executor);
  bisect::RangeSearch search(state, settings, {.range = "old..new"});
  Progress progress(search.session());
  const model::Report found = search.run(progress.drive(), options.limits, progress.listener());
  write_result(report::render(found, report::Format::Text));
  if (!found.finished) {
    spdlog::info("stopped at the limit; the same command goes on from here");
    return ExitCode::Unfinished;
  }
  const demo::Score score = demo::score(demo::expected_steps(spec), line, found);
  write_result(fmt::format(
      "\nThe kernel is real; the commits on top of it were made up.\n{}\n"
      "Next, in {}: culprit explain, culprit verify,\nor culprit report -o report.html\n",
      score.text, folder.string()));
  return score.exact ? ExitCode::Done : ExitCode::Regression;
}

}  // namespace

Action define_demo(CLI::App& command) {
  const auto options = std::make_shared<DemoOptions>();
  command.description("Plant slowdowns in a real Linux kernel, and watch the search find them");
  command.add_option("folder", options->folder,
                     "Where to keep it (default: culprit-demo, or culprit-demo-full)");
  command.add_flag("--full", options->full, "2,000 commits and seven steps, not 100 and four");
  command
      .add_option("--source", options->source,
                  "A tar archive of Linux (default: that of the package linux-source)")
      ->type_name("FILE");
  add_limit_options(command, options->limits);
  return [options](const Common& common) { return run_demo(common, *options); };
}

}  // namespace culprit::cli
