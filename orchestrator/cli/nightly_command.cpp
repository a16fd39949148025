#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <ctime>
#include <memory>

#include "cli/commands.h"
#include "cli/night_shift.h"
#include "cli/nightly_files.h"
#include "cli/options.h"
#include "cli/workplace.h"
#include "model/errors.h"
#include "nightly/alert.h"
#include "nightly/notifier.h"
#include "nightly/overview.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

struct NightlyOptions {
  run::Limits limits;
  OutputOptions output;
};

std::unique_ptr<run::Lab> open_nightly_lab(const Common& common) {
  auto lab = open_lab(common, run::Lab::Access::Measure);
  if (lab->settings().source.repo.empty()) {
    throw model::InputError(fmt::format(
        R"({} names nothing to watch. Add repo = "URL" and branch = "NAME" under [source])",
        lab->settings().file.string()));
  }
  return lab;
}

run::nightly::Night begin_night(const run::Lab& lab) {
  const run::nightly::Journal journal(lab.store());
  // Nights that are killed never get as far as raising the alert themselves.
  if (run::nightly::raise_alert_if_due(lab.store(), lab.settings().nightly.alert_after)) {
    run::nightly::notify(journal, lab.settings(), run::nightly::list_findings(journal));
  }
  run::nightly::Night night{.number = journal.nights().size() + 1,
                            .started_at = std::time(nullptr)};
  journal.record(night);
  return night;
}

/// A web folder that is full or gone must not hold up the news.
void keep_files_current(const Common& common, const run::Lab& lab, NightsWork& work) {
  try {
    if (!work.report && !work.trouble) {
      work.report = read_nightly_report(common, lab);
    }
    if (work.report) {
      publish_nightly_files(lab, *work.report);
    }
  } catch (const std::exception&) {
    work.trouble = work.trouble ? work.trouble : std::current_exception();
  }
}

/// Returns whether the news is bad.
bool tell_news(const run::Lab& lab, const NightsWork& work, const OutputOptions& output) {
  const run::nightly::Journal journal(lab.store());
  const auto news = journal.unheard_by(run::nightly::Audience::Output);
  const std::string standing =
      (work.summary.empty() ? "" : work.summary + "\n") + run::nightly::list_findings(journal);
  const std::string in_full =
      standing + (work.report ? "\n" + report::render(*work.report, report::Format::Text) : "");
  run::nightly::notify(journal, lab.settings(), in_full);

  if (output.format_name.empty() && output.file.empty()) {
    if (!news.empty() || !work.summary.empty()) {
      write_result(news.empty() ? standing : run::nightly::text_of(news) + "\n" + in_full);
    }
  } else {
    std::ranges::for_each(news, [](const auto& piece) { spdlog::info("{}", piece.text); });
    if (work.report || !work.trouble) {
      const model::Report nothing{.finished = true};
      write_result(report::render(work.report.value_or(nothing), output.format()), output.file);
    }
  }
  journal.mark_heard_by(run::nightly::Audience::Output);
  return std::ranges::any_of(news, &run::nightly::News::bad);
}

ExitCode watch_one_night(const Common& common, const NightlyOptions& options) {
  options.output.format();  // Refused now, and not after hours of work.
  const auto lab = open_nightly_lab(common);
  NightsWork work = work_night(common, *lab, begin_night(*lab), options.limits);
  const bool unfinished = work.report && !work.report->finished;
  keep_files_current(common, *lab, work);
  run::nightly::raise_alert_if_due(lab->store(), lab->settings().nightly.alert_after);
  const bool bad = tell_news(*lab, work, options.output);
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
  add_limit_options(command, options->limits);
  add_output_options(command, options->output);
  return [options](const Common& common) { return watch_one_night(common, *options); };
}

}  // namespace culprit::cli
