#include <re2/re2.h>

#include "config/sections.h"

namespace culprit::config {
namespace {

/// As git tells them apart: "https://host/path" and "user@host:path" have a colon before any slash.
std::string url_or_path(const Value& repo) {
  static const RE2 url("^[^/:]+:");
  return RE2::PartialMatch(repo.word(), url) ? repo.word() : repo.path().string();
}

}  // namespace

Source parse_source(Table table) {
  Source source;
  table.read("repo", source.repo, url_or_path);
  table.read("range", source.range, &Value::word);
  table.read("branch", source.branch, &Value::word);
  table.read("paths", source.paths);
  table.read("ignore", source.ignore);
  table.read("commit_url", source.commit_url);
  table.refuse_unknown_keys();

  if (source.branch.empty() && source.range.find("..") == std::string::npos) {
    table.refuse_any_of({"range"}, R"(a range has two ends. Write OLD..NEW, like "v6.1..v6.6".)");
  }
  if (source.commit_url.find("{commit}") == std::string::npos) {
    table.refuse_any_of({"commit_url"}, "this has no {commit}. Put that where the hash goes.");
  }
  return source;
}

}  // namespace culprit::config
