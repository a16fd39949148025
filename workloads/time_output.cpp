#include "workloads/time_output.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include "workloads/finder.h"
#include "workloads/re2_text.h"
#include "workloads/units.h"

namespace culprit::workloads {
namespace {

/// A pattern in which <real>, <user> and <sys> each stand for a time.
class TimeFormat {
 public:
  explicit TimeFormat(std::string layout) : pattern_(expand(std::move(layout)), RE2::Latin1) {}

  /// Adds the reports in this format, by their offset in `output`.
  void find(std::string_view output, std::map<std::size_t, TimeReport>& reports) const {
    std::array<re2::StringPiece, 4> groups;
    std::size_t from = 0;
    while (
        pattern_.Match(piece_of(output), from, output.size(), RE2::UNANCHORED, groups.data(), 4)) {
      const auto field = [&](const char* name) {
        return seconds(std::string(groups.at(pattern_.NamedCapturingGroups().at(name))));
      };
      const auto start = static_cast<std::size_t>(groups[0].data() - output.data());
      const auto real = field("real");
      const auto user = field("user");
      const auto sys = field("sys");
      if (real && user && sys) {
        reports.emplace(start, TimeReport{*real, *user, *sys});
      }
      from = start + groups[0].size();
    }
  }

 private:
  static std::string expand(std::string layout) {
    const std::string time = R"(\d+(?::\d+){0,2}(?:[.,]\d+)?|(?:\d+[dhm] ?){0,3}\d+(?:[.,]\d+)?s)";
    for (const std::string name : {"<real>", "<user>", "<sys>"}) {
      boost::replace_first(layout, name, std::string("(?P").append(name).append(time).append(")"));
    }
    return layout;
  }

  static std::optional<double> seconds(const std::string& time) {
    const bool bare = time.find_first_of(":s") == std::string::npos;
    return parse_clock(bare ? time + "s" : time);
  }

  RE2 pattern_;
};

}  // namespace

std::vector<TimeReport> time_reports_in(std::string_view output) {
  static const std::array formats{
      // The BSDs, with or without -h, and mksh.
      TimeFormat(R"(<real> real[ \t]+<user> user[ \t]+<sys> sys)"),
      // -p, bash, busybox and ksh93.
      TimeFormat(R"((?m)real[ \t]+<real>\s+user[ \t]+<user>\s+sys[ \t]+<sys>[ \t\r]*$)"),
      // GNU, and with -v.
      TimeFormat(R"(<user>user <sys>system <real>elapsed)"),
      TimeFormat(R"((?m)User time \(seconds\): <user>\s+System time \(seconds\): <sys>\s+)"
                 R"((?:Percent.*\s+)?Elapsed \(wall clock\) time \(.*\): <real>[ \t\r]*$)"),
      // zsh and csh.
      TimeFormat(R"(<user> user +<sys> system +\d+% cpu +<real> total)"),
      TimeFormat(R"(<user>u <sys>s <real> [\d.]+%)"),
  };
  std::map<std::size_t, TimeReport> by_offset;
  for (const TimeFormat& format : formats) {
    format.find(output, by_offset);
  }
  std::vector<TimeReport> reports;
  reports.reserve(by_offset.size());
  for (const auto& [offset, report] : by_offset) {
    reports.push_back(report);
  }
  return reports;
}

Finder time_finder(const std::string& field) {
  const std::map<std::string, double TimeReport::*> fields{
      {"real", &TimeReport::real}, {"user", &TimeReport::user}, {"sys", &TimeReport::sys}};
  if (!fields.contains(field)) {
    throw std::invalid_argument("time(1) prints only real, user and sys. Add a regex or json key");
  }
  return [field, member = fields.at(field)](std::string_view output) {
    Sightings found;
    for (const TimeReport& report : time_reports_in(output)) {
      found.all.push_back({.text = fmt::format("{} s", report.*member),
                           .quote = fmt::format("{} {}", field, report.*member)});
    }
    return found;
  };
}

}  // namespace culprit::workloads
