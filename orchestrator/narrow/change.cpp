#include "narrow/change.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "model/errors.h"
#include "model/mapped.h"
#include "support/digest.h"
#include "support/text.h"
#include "vm/host/files.h"

namespace culprit::narrow {

std::vector<model::Part> Change::parts_in(const Selection& selection) const {
  return mapped(selection, [&](const std::size_t part) { return parts_[part]; });
}

state::Target Change::with(const Selection& selection) const {
  if (selection.size() == parts_.size()) {
    return after_;
  }
  return selection.empty() ? before_ : mix(selection);
}

void Change::add_part(const std::string& group, model::Part part) {
  if (groups_.empty() || groups_.back().first != group) {
    groups_.emplace_back(group, Selection());
  }
  groups_.back().second.push_back(parts_.size());
  part.name = support::one_line(part.name);
  parts_.push_back(std::move(part));
}

Selection Change::fewest(const SelectionTest& test) const {
  const auto fewest_among = [&](const std::vector<Selection>& units) {
    const auto parts_of = [&](const Selection& chosen) {
      Selection parts;
      for (const std::size_t unit : chosen) {
        std::ranges::copy(units[unit], std::back_inserter(parts));
      }
      return parts;
    };
    return parts_of(fewest_needed(units.size(),
                                  [&](const Selection& chosen) { return test(parts_of(chosen)); }));
  };
  auto units = mapped(groups_ | std::views::values);
  const Selection in_needed_groups = fewest_among(units);
  units.clear();
  for (const std::size_t part : in_needed_groups) {
    units.push_back({part});
  }
  return fewest_among(units);
}

Selection narrow_change(Meter& meter, const Change& change, const model::Share& size,
                        model::Narrowing& found) {
  constexpr std::size_t most_told_apart = 8;
  const Bar bar{.level = 0.75 * size.value.value(), .slack = 0.25 * *size.value};
  const std::vector<model::Part>& parts = change.parts();
  const auto note = [&](const Selection& selection, const model::Share& share) {
    found.share = share;
    found.parts = change.parts_in(selection);
  };
  const auto share_of = [&](const Selection& selection, auto measure) {
    std::optional<state::Target> target;
    try {
      target = change.with(selection);
    } catch (const model::InputError& problem) {
      return model::Share{.problem = problem.what()};
    }
    return selection.size() == parts.size() ? size
                                            : (meter.*measure)(change.before(), *target, bar);
  };
  std::set<Selection> logged;
  const auto test = [&](const Selection& selection) {
    const model::Share share = share_of(selection, &Meter::share);
    if (logged.insert(selection).second) {
      log_share(selection.size() == 1
                    ? parts[selection[0]].name
                    : fmt::format("{} of {} parts", selection.size(), parts.size()),
                share);
    }
    if (bar.outcome_of(share) == Outcome::Carries && selection.size() < found.parts.size()) {
      note(selection, share);
    }
    return bar.outcome_of(share);
  };

  found.all_parts = parts.size();
  if (parts.size() > 2) {
    spdlog::info(
        "of {} parts, each that is needed takes about {} builds to find, and more where parts do "
        "not build alone",
        parts.size(), std::bit_width(parts.size()));
  }
  note(first_indexes(parts.size()), size);
  Selection needed = parts.empty() ? Selection() : change.fewest(test);
  note(needed, share_of(needed, &Meter::sure_share));
  for (std::size_t i = 0;
       1 < needed.size() && needed.size() <= most_told_apart && i < needed.size(); ++i) {
    Selection others = needed;
    std::erase(others, needed[i]);
    found.parts[i].alone = share_of({needed[i]}, &Meter::sure_share);
    found.parts[i].others = share_of(others, &Meter::sure_share);
  }
  return needed;
}

std::filesystem::path keep_file(const state::State& state, const std::string& contents,
                                const std::string& extension) {
  const std::filesystem::path file = std::filesystem::absolute(
      state.folders().work / "parts" / (support::digest_of_bytes(contents) + extension));
  if (!std::filesystem::exists(file) || vm::read_file(file) != contents) {
    vm::publish_file(file, contents);
  }
  return file;
}

void log_share(const std::string& what, const model::Share& share) {
  spdlog::info("{}: {}", what,
               share.value ? fmt::format("{}% of the step", std::lround(100 * *share.value))
                           : "cannot be tested");
}

}  // namespace culprit::narrow
