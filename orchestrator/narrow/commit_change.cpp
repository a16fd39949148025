#include "narrow/commit_change.h"

#include <fmt/format.h>

#include <map>
#include <sstream>

namespace culprit::narrow {
namespace {

/// In the later commit, where the first line that the hunk changes is or was.
int first_changed_line(const history::Hunk& hunk) {
  int number = hunk.new_start;
  std::istringstream lines(hunk.lines);
  for (std::string line; std::getline(lines, line) && line.starts_with(' ');) {
    ++number;
  }
  return number;
}

}  // namespace

CommitChange::CommitChange(state::Session& session, state::Target before, state::Target after)
    : Change(std::move(before), std::move(after)),
      state_(session.state),
      files_(history::patches_between(session.project.repository(), this->before().commit.value(),
                                      this->after().commit.value())) {
  for (std::size_t index = 0; index < files_.size(); ++index) {
    const history::FilePatch& file = files_[index];
    if (file.hunks.empty()) {
      places_.push_back({index});
      add_part(file.path, {.name = file.path});
    }
    for (std::size_t place = 0; place < file.hunks.size(); ++place) {
      const history::Hunk& hunk = file.hunks[place];
      const bool is_whole = hunk.old_lines == 0 || hunk.new_lines == 0 || file.submodule;
      places_.push_back({index, place});
      add_part(
          file.path,
          {.name = is_whole ? file.path : fmt::format("{}:{}", file.path, first_changed_line(hunk)),
           .diff = hunk.text(is_whole ? 0 : hunk.new_start - hunk.old_start)});
    }
  }
}

std::string CommitChange::patch_of(const Selection& selection) const {
  std::map<std::size_t, std::vector<std::size_t>> hunks_by_file;
  for (const std::size_t part : selection) {
    std::vector<std::size_t>& hunks = hunks_by_file[places_[part].file];
    if (const auto hunk = places_[part].hunk) {
      hunks.push_back(*hunk);
    }
  }
  std::string patch;
  for (const auto& [file, hunks] : hunks_by_file) {
    patch += files_[file].text(hunks);
  }
  return patch;
}

state::Target CommitChange::patched(const std::string& patch) const {
  state::Target target = before();
  target.patches = after().patches;
  target.patches.insert(target.patches.begin(), keep_file(state_, patch, ".patch"));
  return target;
}

}  // namespace culprit::narrow
