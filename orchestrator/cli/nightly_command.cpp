#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <memory>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/wiring.h"
#include "model/errors.h"
#include "nightly/night.h"
#include "nightly/notifier.h"
#include "nightly/overview.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct NightlyOptions {
  std::string variant;
  control::Limits limits;
  OutputOptions output;
};

/// A web folder that is full or gone must not hold up the news.
void keep_files_current(const state::Session& session, nightly::NightResult& work) {
  try {
    if (work.report || !work.trouble) {
      publish_nightly_files(session.state, session.project.settings(), work.report);
    }
  } catch (const std::exception&) {
    work.trouble = work.trouble ? work.trouble : std::current_exception();
  }
}

/// Returns whether the news is bad.
bool tell_news(const nightly::Journal& journal, const config::Settings& settings,
               const nightly::NightResult& work, const OutputOptions& output) {
  const auto news = journal.unheard_by(nightly::Audience::Output);
  const std::string standing =
      (work.summary.empty() ? "" : work.summary + "\n") + nightly::list_findings(journal);
  const std::string in_full =
      standing + (work.report ? "\n" + report::render(*work.report, report::Format::Text) : "");
  nightly::notify(journal, settings, in_full);

  if (output.format_name.empty() && output.file.empty()) {
    if (!news.empty() || !work.summary.empty()) {
      write_result(news.empty() ? standing : nightly::text_of(news) + "\n" + in_full);
    }
  } else {
    std::ranges::for_each(news, [](const auto& piece) { spdlog::info("{}", piece.text); });
    if (work.report || !work.trouble) {
      const model::Report nothing{.finished = true};
      write_result(report::render(work.report.value_or(nothing), output.format()), output.file);
    }
  }
  journal.mark_heard_by(nightly::Audience::Output);
  return std::ranges::any_of(news, &nightly::News::bad);
}

state::State state_for_tonight(const std::filesystem::path& folder,
                               const config::Settings& settings) {
  try {
    return state::State::to_measure(folder, settings.executor);
  } catch (const state::InUse&) {
    nightly::note_night_kept_out(state::State::to_edit(folder, settings.executor), settings);
    throw;
  }
}

ExitCode watch_one_night(const Common& common, const NightlyOptions& options) {
  options.output.format();  // Refused now, and not after hours of work.
  const config::Settings settings = config::load(common.config, options.variant);
  if (settings.source.repo.empty()) {
    throw model::InputError(fmt::format(
        R"({} names nothing to watch. Add repo = "URL" and branch = "NAME" under [source])",
        settings.file.string()));
  }
  const auto state = state_for_tonight(state_folder(common), settings);
  state::Session session(state, settings, state::Source::mirror(state.folders()),
                         nightly::accelerator_of(state, settings));
  const auto journal = nightly::Journal::start(state, settings.file, options.variant);
  Progress progress(session);
  nightly::NightResult work =
      nightly::run_night(session, journal, progress.drive(), options.limits, progress.listener());
  const bool unfinished = work.report && !work.report->finished;
  keep_files_current(session, work);
  const bool bad = tell_news(journal, settings, work, options.output);
  try {
    if (work.trouble) {
      std::rethrow_exception(work.trouble);
    }
  } catch (const std::exception& error) {
    // The trouble will show again tomorrow; a regression has only tonight.
    if (!bad) {
      throw;
    }
    spdlog::error("culprit: {}", support::printable(error.what()));
  }
  if (bad) {
    return ExitCode::Regression;
  }
  return unfinished ? ExitCode::Unfinished : ExitCode::Done;
}

}  // namespace

Action define_nightly(CLI::App& command) {
  const auto options = std::make_shared<NightlyOptions>();
  command.description("Take in the branch's new commits, and announce what has changed");
  add_variant_option(command, options->variant);
  add_limit_options(command, options->limits);
  add_output_options(command, options->output);
  return [options](const Common& common) { return watch_one_night(common, *options); };
}

}  // namespace culprit::cli
