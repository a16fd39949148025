#include "bench/shape.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "search/stats/numbers.h"

namespace culprit::bench {
namespace {

class ShapeWriter {
 public:
  explicit ShapeWriter(Dice& dice) : dice_(&dice) { tags_.push_back(main_ = add({})); }

  void add_release(std::size_t commits) {
    const std::size_t end = shape.parents.size() + commits;
    std::size_t next_tag = end - commits / 2;
    while (shape.parents.size() < end) {
      if (dice_->uniform() < 0.6) {
        main_ = add({main_});
      } else {
        const std::uint32_t tip = branch(length(commits / 10), true);
        main_ = add({main_, tip});
      }
      if (shape.parents.size() >= std::min(next_tag, end)) {
        tags_.push_back(main_ = add({main_}));
        next_tag += commits / 14;
      }
    }
  }

  Shape shape;

 private:
  std::uint32_t add(std::vector<std::uint32_t> parents) {
    shape.parents.push_back(std::move(parents));
    return static_cast<std::uint32_t>(shape.parents.size() - 1);
  }

  std::size_t length(std::size_t most) {
    return search::rounded(std::pow(search::real(most) + 1, search::square(dice_->uniform())));
  }

  std::uint32_t branch(std::size_t commits, bool merges) {
    std::uint32_t tip =
        tags_[tags_.size() - 1 - dice_->between(0, std::min<std::size_t>(tags_.size() - 1, 7))];
    const std::size_t end = shape.parents.size() + commits;
    for (tip = add({tip}); shape.parents.size() < end;) {
      const double lot = merges ? dice_->uniform() : 1;
      if (lot < 0.08) {
        const std::uint32_t other = lot < 0.01 ? tags_.back() : branch(length(commits), false);
        tip = add({tip, other});
      } else {
        tip = add({tip});
      }
    }
    return tip;
  }

  Dice* dice_;
  std::uint32_t main_ = 0;
  std::vector<std::uint32_t> tags_;
};

}  // namespace

std::vector<bool> Shape::descendants(std::size_t commit) const {
  std::vector<bool> reached(parents.size());
  reached[commit] = true;
  for (std::size_t later = commit + 1; later < parents.size(); ++later) {
    reached[later] = std::ranges::any_of(
        parents[later], [&](std::size_t parent) -> bool { return reached[parent]; });
  }
  return reached;
}

std::vector<bool> Shape::ancestors(std::size_t commit) const {
  std::vector<bool> reached(parents.size());
  reached[commit] = true;
  for (std::size_t earlier = commit; earlier > 0; --earlier) {
    for (const std::size_t parent : parents[earlier]) {
      reached[parent] = reached[parent] || reached[earlier];
    }
  }
  return reached;
}

Shape generate_shape(std::size_t commits, Dice& dice) {
  ShapeWriter writer(dice);
  writer.add_release(commits);
  writer.shape.old_end = writer.shape.parents.size() - 1;
  writer.add_release(commits);
  return std::move(writer.shape);
}

Shape read_shape(const std::filesystem::path& file) {
  std::ifstream input(file);
  Shape shape{.parents = {{}}};
  input >> shape.old_end >> std::ws;
  bool valid = input.good();
  for (std::string line; valid && std::getline(input, line);) {
    std::istringstream words(line);
    const auto commit = static_cast<std::uint32_t>(shape.parents.size());
    auto& parents = shape.parents.emplace_back();
    for (std::uint32_t back = 0; words >> back;) {
      valid = valid && back > 0 && back <= commit;
      parents.push_back(commit - back);
    }
  }
  if (!valid || shape.old_end + 1 >= shape.parents.size()) {
    throw std::invalid_argument(file.string() +
                                ": expected the old end's number, then a line for each commit "
                                "with the distances back to its parents");
  }
  return shape;
}

}  // namespace culprit::bench
