#include "workloads/failed_rows.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "workloads/re2_text.h"

namespace culprit::workloads {
namespace {

bool marks_failure(const nlohmann::json& row, const std::string& key, const nlohmann::json& value) {
  static const RE2 failed(
      "(?i)error(?:ed|_occurred)?|fail(?:ed|ure)?|skip(?:ped)?|crash(?:ed)?|"
      "abort(?:ed)?|time(?:d_?)?out");
  static const RE2 succeeded("(?i)ok|success|passed");
  static const RE2 status("(?i)status|state|result|outcome");
  // An "error" may also be a margin or a count.
  static const RE2 no_message(R"((?is)|none|null|no|false|ok|success|n/a|-|\W*(?:\d|nan$|inf$).*)");
  if (value.is_boolean()) {
    return value.get<bool>() ? RE2::FullMatch(key, failed) : RE2::FullMatch(key, succeeded);
  }
  if (value.is_string()) {
    const auto& text = value.get_ref<const std::string&>();
    return key == "error" ? !RE2::FullMatch(text, no_message)
                          : RE2::FullMatch(key, status) && RE2::FullMatch(text, failed);
  }
  if (key == "exit_codes" && value.is_array()) {  // hyperfine --ignore-failure
    return std::ranges::any_of(value, [](const nlohmann::json& code) { return code != 0; });
  }
  return key == "error" && row.contains("jobname") && value != 0;  // fio's errno
}

struct RowFormat {
  RE2 failed;
  const char* good;
};

}  // namespace

std::string failure_in(const nlohmann::json& row) {
  if (!row.is_object()) {
    return "";
  }
  for (const auto& [key, value] : row.items()) {
    if (!marks_failure(row, key, value)) {
      continue;
    }
    for (const char* message : {"error_message", "skip_message", "message", "reason"}) {
      if (row.contains(message) && row[message].is_string()) {
        return fmt::format("{}: {}", key, row[message].get<std::string>());
      }
    }
    return fmt::format("{}: {}", key, value.is_string() ? value.get<std::string>() : value.dump());
  }
  return "";
}

FailedRows::FailedRows(std::string_view output) {
  static const std::array<RowFormat, 3> formats{{
      // Google Benchmark's table and its CSV; Go.
      {{R"((?m)^(\S.*?) +(?:ERROR OCCURRED|SKIPPED): '.*$)"}, R"(\1 1.00 ns 1.00 ns 1)"},
      {{R"((?m)^(".*"),{8}true,.*$)"}, R"(\1,1,1.00,1.00,ns,1,1,,,)"},
      {{R"((?m)^ *--- (?:FAIL|SKIP): (Benchmark\S*).*$)"}, "\\1 \t1\t 1.00 ns/op"},
  }};
  static const RE2 any_failed(fmt::format("{}|{}|{}", formats[0].failed.pattern(),
                                          formats[1].failed.pattern(),
                                          formats[2].failed.pattern()));
  std::size_t from = 0;
  for (re2::StringPiece line;
       any_failed.Match(piece_of(output), from, output.size(), RE2::UNANCHORED, &line, 1);) {
    const auto start = static_cast<std::size_t>(line.data() - output.data());
    text_ += output.substr(from, start - from);
    from = start + line.size();
    std::string good(line);
    for (const RowFormat& format : formats) {
      RE2::Replace(&good, format.failed, format.good);
    }
    rows_[text_.size() + good.size()] = {text_.size(), std::string(line)};
    text_ += good;
  }
  text_ += output.substr(from);
}

std::string FailedRows::at(std::size_t offset) const {
  const auto row = rows_.lower_bound(offset);
  return row != rows_.end() && row->second.start < offset ? row->second.printed : "";
}

}  // namespace culprit::workloads
