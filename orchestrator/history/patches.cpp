#include "history/patches.h"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>

#include "history/libgit.h"

namespace culprit::history {
namespace {

std::string printed(git_patch* patch) {
  git_buf buffer{};
  const Owned<git_buf> owner(&buffer, git_buf_dispose);
  check(git_patch_to_buf(&buffer, patch), "print a patch");
  return {buffer.ptr, buffer.size};
}

FilePatch in_pieces(git_patch* patch) {
  const git_diff_delta& delta = *git_patch_get_delta(patch);
  FilePatch file{.path = delta.new_file.path};
  if (delta.old_file.mode == GIT_FILEMODE_COMMIT && delta.new_file.mode == GIT_FILEMODE_COMMIT &&
      delta.status == GIT_DELTA_MODIFIED) {
    file.submodule = {to_id(delta.old_file.id), to_id(delta.new_file.id)};
  }
  // No line of a file's contents starts with "@" in a patch.
  const std::string text = printed(patch);
  const auto next_heading = [&](std::size_t from) {
    const std::size_t found = text.find("\n@@ -", from);
    return found == std::string::npos ? text.size() : found + 1;
  };
  std::size_t heading = next_heading(0);
  file.header = text.substr(0, heading);
  for (std::size_t index = 0; index < git_patch_num_hunks(patch); ++index) {
    const git_diff_hunk* hunk = nullptr;
    check(git_patch_get_hunk(&hunk, nullptr, patch, index), "read a hunk");
    const std::size_t function = text.find("@@", heading + 2) + 2;
    const std::size_t lines = text.find('\n', heading) + 1;
    heading = next_heading(lines);
    file.hunks.push_back({hunk->old_start, hunk->old_lines, hunk->new_start, hunk->new_lines,
                          boost::trim_copy(text.substr(function, lines - function)),
                          text.substr(lines, heading - lines)});
  }
  return file;
}

/// As git writes a path that may hold any byte.
std::string quoted_path(const std::string& path) {
  std::string quoted = "\"";
  for (const unsigned char byte : path) {
    quoted += fmt::format("\\{:03o}", byte);
  }
  return quoted + '"';
}

}  // namespace

std::string Hunk::text(int growth) const {
  // A side without lines is placed by the line before it.
  const int start = old_start + growth + (old_lines == 0 ? 1 : 0) - (new_lines == 0 ? 1 : 0);
  return fmt::format("@@ -{},{} +{},{} @@{}{}\n{}", old_start, old_lines, start, new_lines,
                     function.empty() ? "" : " ", function, lines);
}

std::string FilePatch::text(const std::vector<std::size_t>& chosen) const {
  std::string patch = header;
  int growth = 0;
  for (const std::size_t index : chosen) {
    const Hunk& hunk = hunks.at(index);
    patch += hunk.text(growth);
    growth += hunk.new_lines - hunk.old_lines;
  }
  return patch;
}

std::string FilePatch::moving_submodule(const std::string& path, const SubmoduleUpdate& update) {
  return fmt::format(
      "diff --git {0} {1}\nindex {2}..{3} 160000\n--- {0}\n+++ {1}\n@@ -1 +1 @@\n"
      "-Subproject commit {2}\n+Subproject commit {3}\n",
      quoted_path("a/" + path), quoted_path("b/" + path), update.before.hex(), update.after.hex());
}

std::vector<FilePatch> patches_between(const Repository& repository, const model::CommitId& before,
                                       const model::CommitId& after) {
  git_diff_options options{};
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  // All that the user's git config could change is set here.
  options.flags = GIT_DIFF_SHOW_BINARY;
  options.id_abbrev = 2 * sizeof(model::CommitId);
  options.ignore_submodules = GIT_SUBMODULE_IGNORE_NONE;
  options.old_prefix = "a";
  options.new_prefix = "b";
  git_repository* handle = repository.handle();
  const auto diff = acquire("compare two commits", git_diff_free, git_diff_tree_to_tree, handle,
                            tree_of(handle, before).get(), tree_of(handle, after).get(), &options);
  git_diff_find_options renames{};
  git_diff_find_options_init(&renames, GIT_DIFF_FIND_OPTIONS_VERSION);
  renames.flags = GIT_DIFF_FIND_RENAMES;
  check(git_diff_find_similar(diff.get(), &renames), "look for renamed files");

  std::vector<FilePatch> files;
  files.reserve(git_diff_num_deltas(diff.get()));
  for (std::size_t index = 0; index < git_diff_num_deltas(diff.get()); ++index) {
    files.push_back(in_pieces(
        acquire("make a patch", git_patch_free, git_patch_from_diff, diff.get(), index).get()));
  }
  return files;
}

}  // namespace culprit::history
