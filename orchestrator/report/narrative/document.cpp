#include "report/narrative/document.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace culprit::report {

void fit_bars(Table& table) {
  double low = table.origin.value_or(std::numeric_limits<double>::max());
  double high = table.origin.value_or(std::numeric_limits<double>::lowest());
  for (TableRow& row : table.rows) {
    if (row.bar && !std::isfinite(row.bar->from + row.bar->to + row.bar->mark.value_or(0))) {
      row.bar.reset();
    }
    if (row.bar) {
      low = std::min({low, row.bar->from, row.bar->to});
      high = std::max({high, row.bar->from, row.bar->to});
    }
  }
  const auto fit = [&](double& value) { value = high > low ? (value - low) / (high - low) : 0.5; };
  for (TableRow& row : table.rows) {
    if (row.bar) {
      fit(row.bar->from);
      fit(row.bar->to);
      if (row.bar->mark) {
        fit(*row.bar->mark);
      }
    }
  }
  if (table.origin) {
    fit(*table.origin);
  }
}

std::vector<std::string> at_most(std::vector<std::string> items, std::size_t most) {
  if (items.size() > most + 1) {
    const std::size_t rest = items.size() - most;
    items.resize(most);
    items.push_back("and " + number(static_cast<double>(rest)) + " more");
  }
  return items;
}

}  // namespace culprit::report
