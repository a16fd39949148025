#include "history/edits.h"

#include <re2/re2.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "history/libgit.h"

namespace culprit::history {
namespace {

constexpr std::size_t largest_source = std::size_t{2} << 20U;

bool is_code(std::string_view line) {
  static const RE2 other(R"(\s*(?:/[*/].*|\*(?:[\s/].*)?)?)", RE2::Latin1);
  return !RE2::FullMatch({line.data(), line.size()}, other);
}

/// One side of a file's change.
class SourceText {
 public:
  explicit SourceText(const std::string& text) {
    for (std::string_view rest = text; !rest.empty();) {
      lines_.push_back(rest.substr(0, rest.find('\n')));
      rest.remove_prefix(std::min(lines_.back().size() + 1, rest.size()));
    }
  }

  /// Lines count from 1.
  void read_changed(int first, int count, FileEdit& edit) {
    bool has_scopes = false;
    for (auto line = static_cast<std::size_t>(first); count-- > 0; ++line) {
      const std::string_view text = lines_.at(line - 1);
      if (!is_code(text)) {
        continue;
      }
      edit.changes_code = true;
      names.merge(names_in(text));
      if (!has_scopes || depth_of(text) == 0) {
        add_scopes(line - 1, edit.scopes);
      }
      has_scopes = true;
    }
  }

  std::set<std::string> names;  ///< In the changed lines.

 private:
  static std::size_t depth_of(std::string_view line) { return line.find_first_not_of(" \t"); }

  /// By indentation, which works for any language: a line lies in the nearest one above it that
  /// stands further left.
  void add_scopes(std::size_t start, std::set<std::string>& scopes) const {
    static const RE2 opens_nothing(R"(\s*(?:[{})#].*|\w+:)\s*)", RE2::Latin1);
    static const RE2 head(R"((?:\b(?:class|struct|define|def|fn|func)\s+(\w+))|(\w+)\s*\()",
                          RE2::Latin1);
    std::size_t depth = std::max<std::size_t>(depth_of(lines_[start]), 1);
    for (std::size_t line = start + 1; line-- > 0 && depth > 0;) {
      const re2::StringPiece text(lines_[line].data(), lines_[line].size());
      if (depth_of(lines_[line]) >= depth || !is_code(lines_[line]) ||
          (RE2::FullMatch(text, opens_nothing) && !lines_[line].starts_with("#define"))) {
        continue;
      }
      depth = depth_of(lines_[line]);
      std::string named;
      std::string called;
      if (RE2::PartialMatch(text, head, &named, &called)) {
        scopes.insert(named + called);
      }
    }
  }

  std::vector<std::string_view> lines_;
};

void read_edit(const std::string& before, const std::string& after, FileEdit& edit) {
  if (std::max(before.size(), after.size()) > largest_source) {
    return;
  }
  git_diff_options options = GIT_DIFF_OPTIONS_INIT;
  options.context_lines = 0;
  options.flags = GIT_DIFF_IGNORE_WHITESPACE;
  const auto patch =
      acquire("compare two files", git_patch_free, git_patch_from_buffers, before.data(),
              before.size(), nullptr, after.data(), after.size(), nullptr, &options);
  SourceText old_text(before);
  SourceText new_text(after);
  for (std::size_t i = 0; i < git_patch_num_hunks(patch.get()); ++i) {
    const git_diff_hunk* hunk = nullptr;
    check(git_patch_get_hunk(&hunk, nullptr, patch.get(), i), "compare two files");
    old_text.read_changed(hunk->old_start, hunk->old_lines, edit);
    new_text.read_changed(hunk->new_start, hunk->new_lines, edit);
  }
  std::ranges::set_symmetric_difference(old_text.names, new_text.names,
                                        std::inserter(edit.names, edit.names.end()));
}

}  // namespace

std::set<std::string> names_in(std::string_view code) {
  static const RE2 identifier(R"(\b([A-Za-z_]\w*))", RE2::Latin1);
  std::set<std::string> names;
  re2::StringPiece rest(code.data(), code.size());
  for (std::string name; RE2::FindAndConsume(&rest, identifier, &name);) {
    names.insert(name);
  }
  return names;
}

std::map<std::string, std::set<std::string>> definitions_in(const std::string& code) {
  static const RE2 head(R"(^(?:\w[^(]*?)??(\w+)\s*\()", RE2::Latin1);
  std::map<std::string, std::set<std::string>> definitions;
  std::string name;
  std::istringstream lines(code);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('}')) {
      name.clear();
    } else if (!RE2::PartialMatch(line, head, &name) && !name.empty() && is_code(line)) {
      definitions[name].merge(names_in(line));
    }
  }
  return definitions;
}

std::vector<FileEdit> edits_of(const Repository& repository, const model::CommitId& commit,
                               const std::function<bool(const std::string& path)>& wanted) {
  const std::vector<model::CommitId> parents = repository.parents(commit);
  std::vector<FileEdit> edits;
  if (parents.size() != 1) {
    return edits;
  }
  for (const std::string& path : repository.changed_files(parents.front(), commit)) {
    FileEdit& edit = edits.emplace_back(path);
    if (wanted(path)) {
      read_edit(repository.file_at(parents.front(), path).value_or(""),
                repository.file_at(commit, path).value_or(""), edit);
    }
  }
  return edits;
}

std::vector<std::string> reverted_in(const std::string& message) {
  static const RE2 mention(
      R"((?i:reverts?|relands?|reappl(?:y|ies))(?:\s+commit)?\s+([0-9a-f]{7,40})\b)", RE2::Latin1);
  std::vector<std::string> hashes;
  re2::StringPiece rest(message);
  for (std::string hash; RE2::FindAndConsume(&rest, mention, &hash);) {
    hashes.push_back(hash);
  }
  return hashes;
}

}  // namespace culprit::history
