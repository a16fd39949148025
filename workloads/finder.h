#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Ways to find a figure in a program's output. Whoever makes a Finder throws std::invalid_argument,
// with the cause and the fix, for a pattern, path or name that can never work.
namespace culprit::workloads {

/// One place where the figure stands.
struct Sighting {
  /// Where it lies in an output whose middle was left out.
  enum class Part { Whole, Start, End };

  std::string text;            ///< What should be a number, perhaps with its unit.
  std::string next_word;       ///< What follows it on the line, which may or may not be a unit.
  std::string label_unit;      ///< A unit that is named elsewhere in its row, and may be another's.
  std::string failure;         ///< What the program says, if this row failed or was skipped.
  bool cut_at_comma = false;   ///< It may be a part of a number such as "1,234".
  bool beside_digits = false;  ///< Likewise of "1 234".
  Part part = Part::Whole;
  std::string source;  ///< Such as "standard error".
  std::string row;     ///< What tells its row from others.
  /// What stands beside and above it that may say how to read a bare number.
  std::vector<std::string> hints;
  std::string quote;  ///< Its line, after the heading that gave a hint.
};

struct Sightings {
  std::vector<Sighting> all;  ///< In the order printed.
  std::string hint;           ///< With none: how close the search came, if that is known.
};

using Finder = std::function<Sightings(std::string_view output)>;

/// An RE2 pattern. The first group, or the one named "value", is the number; the second, or the one
/// named "unit", is its unit.
Finder regex_finder(const std::string& pattern);

/// A path such as `jobs[0].read.clat_ns.percentile["99.000000"]`, in any JSON among other lines.
Finder json_finder(const std::string& path);

/// "average", or a column of runtest.py's table in its row with the most tasks.
Finder will_it_scale_finder(const std::string& column);

/// "real", "user" or "sys" of time(1).
Finder time_finder(const std::string& field);

}  // namespace culprit::workloads
