#pragma once

#include <cstddef>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

// How benchmarks say that a row has no result, although they may print a zero in it and exit with
// 0.
namespace culprit::workloads {

/// What this JSON value says of its own failure or skip; empty if nothing.
std::string failure_in(const nlohmann::json& row);

/// The rows of a printed table that hold an error in place of their figures.
class FailedRows {
 public:
  explicit FailedRows(std::string_view output);

  /// The output with each failed row made to look like a good one. A pattern then selects it if it
  /// would have selected the good row, and a sum is never quietly one of fewer rows.
  std::string_view text() const { return text_; }

  /// The failed row, as printed, that `offset` of text() lies in or ends; empty if none.
  std::string at(std::size_t offset) const;
  std::string first() const { return rows_.empty() ? "" : rows_.begin()->second.printed; }

 private:
  struct Row {
    std::size_t start = 0;
    std::string printed;
  };

  std::string text_;
  std::map<std::size_t, Row> rows_;  ///< By where they end.
};

}  // namespace culprit::workloads
