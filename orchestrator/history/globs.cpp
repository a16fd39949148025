#include "history/globs.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <string_view>

#include "model/errors.h"

namespace culprit::history {
namespace {

/// Takes one element off the front of `glob` and returns its regular expression.
std::string take_glob_element(std::string_view& glob) {
  const auto take = [&](std::size_t length, std::string regex) {
    glob.remove_prefix(length);
    return regex;
  };
  if (glob.starts_with("**/")) {
    return take(3, "(?:.*/)?");
  }
  if (glob.starts_with("**")) {
    return take(2, ".*");
  }
  if (glob.front() == '*' || glob.front() == '?') {
    return take(1, glob.front() == '*' ? "[^/]*" : "[^/]");
  }
  if (const std::size_t end = glob.find(']', 2); glob.front() == '[' && end != std::string::npos) {
    std::string set(glob.substr(0, end + 1));
    set[1] = set[1] == '!' ? '^' : set[1];
    return take(end + 1, set);
  }
  const std::size_t length = glob.front() == '\\' && glob.size() > 1 ? 2 : 1;
  return take(length, fmt::format("\\x{:02x}", static_cast<unsigned char>(glob[length - 1])));
}

std::string regex_of_glob(std::string_view glob) {
  while (glob.ends_with('/')) {
    glob.remove_suffix(1);
  }
  std::string regex = glob.find('/') == std::string_view::npos ? "(?:.*/)?" : "";
  glob.remove_prefix(glob.starts_with("./") ? 1 : 0);
  glob.remove_prefix(glob.starts_with('/') ? 1 : 0);
  if (glob.empty() || glob == ".") {
    return ".*";
  }
  while (!glob.empty()) {
    regex += take_glob_element(glob);
  }
  return regex + "(?:/.*)?";
}

std::string regex_of_globs(const std::vector<std::string>& globs) {
  std::string regex = "(?s)$^";
  for (const std::string& glob : globs) {
    regex += '|' + regex_of_glob(glob);
  }
  return regex;
}

}  // namespace

Globs::Globs(const std::vector<std::string>& globs, const std::string& setting) {
  RE2::Options bytewise(RE2::Latin1);
  bytewise.set_log_errors(false);
  regex_ = std::make_shared<const RE2>(regex_of_globs(globs), bytewise);
  if (!regex_->ok()) {
    throw model::InputError(
        fmt::format("{} has a glob that cannot be read ({}); put \\ before a plain [", setting,
                    regex_->error()));
  }
}

bool Globs::match(const std::string& path) const { return RE2::FullMatch(path, *regex_); }

}  // namespace culprit::history
