#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workloads/finder.h"

namespace culprit::workloads {

/// Reads what stands around the numbers of one output, which must come in their order.
class Surroundings {
 public:
  explicit Surroundings(std::string_view output) : output_(output) {}

  /// Fills in the row, the hints and the quote. `number` and `match` are views into the output.
  void describe(Sighting& seen, std::string_view number, std::string_view match);

 private:
  void read_headings_before(std::size_t line_start);

  std::string_view output_;
  std::size_t read_until_ = 0;
  std::string_view heading_;  ///< The last line so far that names a unit for no number of its own.
};

/// The units of time and data, and the rates, that `text` names apart from any number.
std::vector<std::string> free_units_in(std::string_view text);

}  // namespace culprit::workloads
