#include "build/bsd/staging.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <sstream>
#include <utility>

#include "vm/host/files.h"

namespace culprit::build {

StagedRoot::StagedRoot(std::filesystem::path folder, const std::string& metalog)
    : folder_(std::move(folder)) {
  static const RE2 entry(R"((\.\S*)(\s.*))", RE2::Latin1);
  static const RE2 passing(R"(\s(?:size|time|sha256|sha256digest)=\S*)", RE2::Latin1);
  std::istringstream lines(metalog);
  for (std::string line; std::getline(lines, line);) {
    std::string path;
    std::string attributes;
    if (RE2::FullMatch(line, entry, &path, &attributes)) {
      RE2::GlobalReplace(&attributes, passing, "");
      const std::string plain = (std::filesystem::path(path) / "").lexically_normal().parent_path();
      attributes_[plain.empty() || plain == "." ? "." : "./" + plain] = attributes;
    }
  }
}

std::string StagedRoot::read(const std::string& path) const {
  return vm::read_if_present(folder_ / path);
}

void StagedRoot::put(const std::string& path, const std::string& bytes, unsigned mode) {
  std::filesystem::remove(folder_ / path);
  vm::write_file(folder_ / path, bytes);
  attributes_["./" + path] = fmt::format(" type=file uname=root gname=wheel mode={:04o}", mode);
  for (auto above = std::filesystem::path(path).parent_path(); !above.empty();
       above = above.parent_path()) {
    attributes_.try_emplace("./" + above.string(), " type=dir uname=root gname=wheel mode=0755");
  }
}

void StagedRoot::append(const std::string& path, const std::string& lines) {
  put(path, read(path) + '\n' + lines);
}

std::string StagedRoot::manifest() const {
  std::string text = "#mtree 2.0\n";
  for (const auto& [path, attributes] : attributes_) {
    text += fmt::format("{}{} time={}.0\n", path, attributes, image_time);
  }
  return text;
}

}  // namespace culprit::build
