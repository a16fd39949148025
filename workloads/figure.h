#pragma once

#include <string>
#include <variant>

#include "workloads/finder.h"
#include "workloads/units.h"

// From what a Finder saw to one number.
namespace culprit::workloads {

/// What to make of several values in one run's output. With Refuse they must all be equal.
enum class Combine { Refuse, First, Last, Min, Max, Sum, Mean, Median };

struct FigureRules {
  std::string unit;       ///< What to convert to; empty to keep the printed one.
  std::string bare_unit;  ///< Of numbers printed without one; empty if that is `unit`.
  Combine combine = Combine::Refuse;
  DecimalMark decimal_mark = DecimalMark::Unknown;
};

struct Absent {
  std::string hint;
};

/// The program itself says that it has no result.
struct Failed {
  std::string reason;  ///< It quotes untrusted output.
};

struct Unreadable {
  std::string reason;  ///< The cause and the fix. It quotes untrusted output.
};

using Figure = std::variant<Quantity, Absent, Failed, Unreadable>;

Figure figure_of(const Sightings& sightings, const FigureRules& rules);

}  // namespace culprit::workloads
