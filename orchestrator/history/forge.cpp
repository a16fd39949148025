#include "history/forge.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/algorithm/string/case_conv.hpp>

namespace culprit::history {

std::string forge_commit_url(const std::string& url) {
  static const RE2 with_scheme(R"([a-z+]+://(?:[^/]*@)?([\w.-]+)(?::\d+)?/([\w./~+-]+?)/*)");
  static const RE2 like_scp(R"((?:[^/]*@)?([\w.-]+):/?([\w.~][\w./~+-]*?)/*)");
  std::string host;
  std::string path;
  if (!RE2::FullMatch(url, with_scheme, &host, &path) &&
      !RE2::FullMatch(url, like_scp, &host, &path)) {
    return {};
  }
  boost::to_lower(host);
  const std::string project = path.ends_with(".git") ? path.substr(0, path.size() - 4) : path;
  if (host == "git.kernel.org") {
    return fmt::format("https://{}/{}.git/commit/?id={{commit}}", host, project);
  }
  if (host == "git.freebsd.org" || host == "gitrepo.freebsd.org") {
    return fmt::format("https://cgit.freebsd.org/{}/commit/?id={{commit}}", project);
  }
  if (host.ends_with(".googlesource.com")) {
    return fmt::format("https://{}/{}/+/{{commit}}", host, project);
  }
  if (host.starts_with("gitlab.") || host == "salsa.debian.org") {
    return fmt::format("https://{}/{}/-/commit/{{commit}}", host, project);
  }
  if (host == "bitbucket.org") {
    return fmt::format("https://{}/{}/commits/{{commit}}", host, project);
  }
  if (host.starts_with("github.") || host == "codeberg.org" || host == "git.sr.ht") {
    return fmt::format("https://{}/{}/commit/{{commit}}", host, project);
  }
  return {};
}

}  // namespace culprit::history
