#pragma once

#include <functional>
#include <ranges>
#include <type_traits>
#include <vector>

namespace culprit {

/// What `convert` makes of each item, in their order. C++20 has no std::ranges::to.
template <std::ranges::sized_range Items, typename Convert = std::identity>
auto mapped(Items&& items, Convert convert = {}) {
  std::vector<std::decay_t<std::invoke_result_t<Convert&, std::ranges::range_reference_t<Items>>>>
      results;
  results.reserve(std::ranges::size(items));
  for (auto&& item : std::forward<Items>(items)) {
    results.push_back(std::invoke(convert, item));
  }
  return results;
}

}  // namespace culprit
