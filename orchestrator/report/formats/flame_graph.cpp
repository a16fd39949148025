#include "report/formats/flame_graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/formats/markup.h"
#include "report/narrative/words.h"

namespace culprit::report {
namespace {

/// Deeper calls are left out, so that a deep recursion does not fill the page.
constexpr int most_rows = 48;

/// Shares of the graph's width.
struct Box {
  double left = 0;
  double filled = 0;  ///< By the callees placed so far.
  int row = -1;
};

}  // namespace

std::string flame_graph(const std::vector<model::CallTime>& stacks) {
  const model::FunctionTime total = total_of(stacks);
  const auto side =
      total.after >= total.before ? &model::CallTime::after : &model::CallTime::before;
  const double whole = std::max(total.before, total.after);
  if (whole <= 0) {
    return "";
  }
  std::vector<std::vector<std::size_t>> callees(stacks.size() + 1);
  for (std::size_t i = 0; i < stacks.size(); ++i) {
    callees.at(stacks[i].caller ? *stacks[i].caller + 1 : 0).push_back(i);
  }
  std::vector<Box> boxes(stacks.size() + 1);
  std::string html;
  int rows = 0;
  for (std::size_t caller = 0; caller < callees.size(); ++caller) {
    std::ranges::stable_sort(callees[caller], std::greater(),
                             [&](std::size_t i) { return stacks[i].*side; });
    for (const std::size_t i : callees[caller]) {
      const model::CallTime& call = stacks[i];
      const double width = call.*side / whole;
      const Box box = boxes[i + 1] = {.left = boxes[caller].left + boxes[caller].filled,
                                      .row = boxes[caller].row + 1};
      boxes[caller].filled += width;
      if (width == 0 || box.row >= most_rows) {
        continue;
      }
      rows = std::max(rows, box.row + 1);
      const double moved = (call.after - call.before) / std::max(call.before, call.after);
      html += fmt::format(
          R"(<i class="{}" style="--left:{:.5f};--width:{:.5f};--row:{};--moved:{:.0f}%" )"
          R"(data-call="{}" data-caller="{}" title="{}: {} before, {} after">{}</i>)",
          moved > 0 ? "worse" : "better", box.left, width, box.row, 60 * std::abs(moved), i + 1,
          caller, escaped(call.name), share(call.before), share(call.after), escaped(call.name));
    }
  }
  return fmt::format(
      R"(<figure class="flames"><figcaption>Each function is below its caller, and as wide as its )"
      R"(cost {} the step. Orange gained, blue lost; the deeper the colour, the larger )"
      R"(the change.</figcaption><div style="--rows:{}">{}</div></figure>)",
      total.after >= total.before ? "after" : "before", rows, html);
}

}  // namespace culprit::report
