#include "cli/nightly_files.h"

#include "cli/workplace.h"
#include "report/render.h"

namespace culprit::cli {

std::optional<model::Report> read_nightly_report(const Common& common, const run::Lab& lab) {
  const auto latest = lab.store().latest_search({run::run_kind, run::nightly_kind});
  if (!latest || latest->kind != run::nightly_kind) {
    return std::nullopt;
  }
  return read_latest_search(common).report;
}

void publish_nightly_files(const run::Lab& lab, const model::Report& report) {
  const config::Nightly& files = lab.settings().nightly;
  const std::filesystem::path& state = lab.folders().state;
  write_result(report::render(report, report::Format::Html),
               files.html.value_or(state / "report.html"));
  write_result(report::render(report, report::Format::Junit),
               files.junit.value_or(state / "junit.xml"));
}

}  // namespace culprit::cli
