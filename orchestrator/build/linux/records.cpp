#include "build/linux/records.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <set>
#include <sstream>
#include <string_view>
#include <unordered_set>

#include "vm/host/files.h"

namespace culprit::build {
namespace {

bool is_tracked(const std::string& path, std::span<const history::TrackedFile> files) {
  return std::ranges::binary_search(files, path, {}, &history::TrackedFile::path);
}

/// Empty for an object that was not compiled from one tracked file.
std::string source_of(const std::string& object, std::span<const history::TrackedFile> files) {
  for (const char* extension : {".c", ".S"}) {
    std::string source =
        std::filesystem::path(object).lexically_normal().replace_extension(extension);
    if (is_tracked(source, files)) {
      return source;
    }
  }
  return {};
}

}  // namespace

std::filesystem::path record_of(const std::filesystem::path& target) {
  return target.parent_path() / ('.' + target.filename().string() + ".cmd");
}

std::vector<std::string> words_of_record(const std::string& text) {
  constexpr auto separators = " \t\n\\;\"'()=";
  std::vector<std::string> words;
  for (const char* start = text.c_str(); *start != '\0';) {
    start += std::strspn(start, separators);
    if (std::string_view(start, std::strcspn(start, " ")) == "$(wildcard") {
      start += std::strcspn(start, ")");
      continue;
    }
    const std::size_t length = std::strcspn(start, separators);
    words.emplace_back(start, length);
    start += length;
  }
  return words;
}

std::vector<std::string> files_read(const std::filesystem::path& tree,
                                    std::span<const history::TrackedFile> files) {
  // Every word counts, not only the lists of headers: that finds the scripts and tables that a
  // command names, and copes with the other format below tools/.
  std::unordered_set<std::string> words;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(tree)) {
    if (entry.path().native().ends_with(".cmd") && entry.is_regular_file()) {
      for (std::string& word : words_of_record(vm::read_file(entry.path()))) {
        words.insert(std::move(word));
      }
    }
  }
  std::set<std::string> read;
  for (const std::string& word : words) {
    const std::string path = (tree / word).lexically_normal().lexically_relative(tree);
    if (is_tracked(path, files)) {
      read.insert(path);
    }
  }
  // The tools' .cmd files name their own sources relative to their folder.
  for (const history::TrackedFile& file : files) {
    if (file.path.starts_with("tools/objtool/") || file.path.starts_with("tools/lib/subcmd/")) {
      read.insert(file.path);
    }
  }
  return {read.begin(), read.end()};
}

std::vector<std::string> objects_of_old_kernel(const std::filesystem::path& tree,
                                               std::span<const history::TrackedFile> files) {
  // Following the links' commands leaves out modules, and objects that an earlier commit left.
  static const RE2 top_folder(R"(((?:arch/[^/]+/)?[^/]+/|arch/[^/]+/)Makefile)");
  std::vector<std::filesystem::path> pending;
  for (const history::TrackedFile& file : files) {
    if (std::string folder; RE2::FullMatch(file.path, top_folder, &folder)) {
      pending.insert(pending.end(), {folder + "built-in.o", folder + "lib.a"});
    }
  }
  std::set<std::string> seen;
  std::vector<std::string> objects;
  while (!pending.empty()) {
    const std::filesystem::path object = pending.back().lexically_normal();
    pending.pop_back();
    const std::filesystem::path record = record_of(tree / object);
    if (!seen.insert(object).second || !std::filesystem::exists(record)) {
      continue;
    }
    if (!source_of(object, files).empty()) {
      objects.push_back(object);
      continue;
    }
    std::ranges::copy_if(words_of_record(vm::read_file(record)), std::back_inserter(pending),
                         [](const std::string& word) { return word.ends_with(".o"); });
  }
  return objects;
}

std::string function_sources(const std::string& listing,
                             std::span<const history::TrackedFile> files) {
  std::set<std::string> lines;
  std::string source;
  std::istringstream stream(listing);
  for (std::string line; std::getline(stream, line);) {
    const std::size_t type = line.find(' ') + 1;  // In "ADDRESS TYPE NAME".
    if (line.ends_with(".o:")) {
      source = source_of(line.substr(0, line.size() - 1), files);
    } else if (!source.empty() && type > 0 && type + 2 < line.size() &&
               std::string_view("tTW").find(line[type]) != std::string_view::npos) {
      lines.insert(line.substr(type + 2) + ' ' + source + '\n');
    }
  }
  std::string text;
  for (const std::string& line : lines) {
    text += line;
  }
  return text;
}

}  // namespace culprit::build
