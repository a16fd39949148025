#pragma once

#include <set>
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
  unsigned kilo = 0;  ///< The bytes in a "KB": 1000, 1024, or 0 if that is not known.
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

/// How a figure was printed. Figures of different shapes may not mean the same.
struct Shape {
  std::set<std::string> sources;
  std::multiset<std::string> rows;  ///< Those that went into it, where there was a choice.
  std::set<std::string> words;      ///< Words of unit that no conversion has allowed for.
  std::set<std::string> kilos;      ///< Such as "MB", if nothing says how many bytes that is.

  auto operator<=>(const Shape&) const = default;
};

struct Found : Quantity {
  Shape shape;
  std::string quote;      ///< Untrusted.
  double last_digit = 0;  ///< What that is worth; 0 for a whole count.
};

using Figure = std::variant<Found, Absent, Failed, Unreadable>;

Figure figure_of(const Sightings& sightings, const FigureRules& rules);

}  // namespace culprit::workloads
