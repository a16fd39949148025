#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/narrowing.h"
#include "narrow/meter.h"

namespace culprit::narrow {

/// All that differs between two targets, in parts that can be tried without each other.
class Change {
 public:
  Change(state::Target before, state::Target after)
      : before_(std::move(before)), after_(std::move(after)) {}
  virtual ~Change() = default;

  const state::Target& before() const { return before_; }
  const state::Target& after() const { return after_; }
  const std::vector<model::Part>& parts() const { return parts_; }
  std::vector<model::Part> parts_in(const Selection& selection) const;

  /// before(), with some of the parts. Throws model::InputError if those make no sense together.
  state::Target with(const Selection& selection) const;
  /// The fewest parts that pass: whole groups are tried first, then the parts of those needed.
  Selection fewest(const SelectionTest& test) const;

 protected:
  /// The parts of a group, such as a file's hunks, follow one another.
  void add_part(const std::string& group, model::Part part);
  /// For a selection of neither all nor none.
  virtual state::Target mix(const Selection& selection) const = 0;

 private:
  state::Target before_;
  state::Target after_;
  std::vector<model::Part> parts_;
  std::vector<std::pair<std::string, Selection>> groups_;
};

/// Finds the parts of `change` that carry most of `size`, its share of the step. `found` holds the
/// fewest so far, also after OutOfBudget.
Selection narrow_change(Meter& meter, const Change& change, const model::Share& size,
                        model::Narrowing& found);

/// A file with these contents where workers can read it, named after them.
std::filesystem::path keep_file(const state::State& state, const std::string& contents,
                                const std::string& extension);

/// Logs what a try has shown.
void log_share(const std::string& what, const model::Share& share);

}  // namespace culprit::narrow
