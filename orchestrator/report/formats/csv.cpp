#include <fmt/format.h>

#include <map>

#include "report/formats/formats.h"
#include "report/graph/axis.h"
#include "report/narrative/words.h"
#include "support/text.h"

namespace culprit::report {
namespace {

constexpr std::string_view csv_head =
    "run_id,started_at,commit,position,label,metric,value,unit,host,series,committed_at,author,"
    "subject\n";

/// An apostrophe goes before whatever a spreadsheet would take for the start of a formula. That
/// includes the text after a semicolon, where spreadsheets in some locales split a line.
std::string csv_text(std::string_view untrusted) {
  std::string cell;
  bool at_start = true;
  for (const char c : support::one_line(untrusted)) {
    if (at_start && std::string_view("=+-@").find(c) != std::string_view::npos) {
      cell += '\'';
    }
    cell.append(c == '"' ? 2 : 1, c);
    at_start = c == ';' || (at_start && (c == ' ' || c == '"'));
  }
  return cell.find_first_of(",;\"") == std::string::npos ? cell : '"' + cell + '"';
}

/// ISO 8601.
std::string csv_time(std::int64_t time) {
  const std::string text = support::format_time(time);
  const std::size_t space = text.find(' ');
  return fmt::format("{}T{}Z", text.substr(0, space), text.substr(space + 1, 8));
}

std::string csv_line(const model::Measurement& run, const std::string& unit,
                     std::optional<model::Position> position, const model::Commit* commit) {
  return fmt::format("{},{},{},{},{},{},{},{},{},{},{}\n", run.run_id, csv_time(run.started_at),
                     run.commit == model::CommitId{} ? "" : run.commit.hex(),
                     position ? std::to_string(*position) : "", csv_text(run.label),
                     csv_text(run.metric), run.value, csv_text(unit), csv_text(run.host),
                     csv_text(run.series),
                     commit ? fmt::format("{},{},{}", csv_time(commit->committed_at),
                                          csv_text(commit->author), csv_text(commit->subject))
                            : ",,");
}

}  // namespace

std::string as_csv(const model::Report& report) {
  const Axis axis(report);
  std::string text(csv_head);
  for (const model::Measurement& run : report.measurements) {
    text += csv_line(run, metric_named(report, run.metric).unit, axis.position(run.commit),
                     find_commit(report, run.commit));
  }
  for (const model::FailedStretch& failure : report.failures) {
    if (!failure.metric.empty()) {
      const auto position = axis.position(failure.first);
      text += fmt::format(",,{},{},no figure from here on,{},,,,,,,\n", failure.first.hex(),
                          position ? std::to_string(*position) : "", csv_text(failure.metric));
    }
  }
  return text;
}

std::string as_csv(const model::Comparison& comparison) {
  std::map<std::string, std::string> units;
  for (const model::Row& row : comparison.rows) {
    units[row.metric.name] = row.metric.unit;
  }
  std::map<model::CommitId, const model::Commit*> commits;
  for (const model::Column& column : comparison.columns) {
    if (column.commit) {
      commits[column.commit->id] = &*column.commit;
    }
  }
  std::string text(csv_head);
  for (const model::Measurement& run : comparison.measurements) {
    text += csv_line(run, units[run.metric], std::nullopt, commits[run.commit]);
  }
  return text;
}

}  // namespace culprit::report
