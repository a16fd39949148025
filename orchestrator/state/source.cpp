#include "state/source.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "history/mirror.h"
#include "support/text.h"

namespace culprit::state {
namespace {

history::Repository open_source(const config::Settings& settings, const Folders& folders,
                                bool fetch) {
  const std::string& source = settings.source.repo;
  if (source.empty()) {
    throw model::InputError(fmt::format(
        "{} names no repository. Add repo = \"PATH\" under [source]", settings.file.string()));
  }
  if (!history::is_url(source) && folders.work == folders.state) {
    return history::Repository::open(source);
  }
  try {
    if (fetch) {
      history::update_mirror(source, folders.mirror());
    }
  } catch (const model::HostError& problem) {
    spdlog::warn("warning: going on with the commits fetched earlier: {}",
                 support::printable(problem.what()));
  }
  return history::Repository::open(folders.mirror());
}

}  // namespace

Source Source::configured(const config::Settings& settings, const Folders& folders) {
  return Source([=] { return open_source(settings, folders, false); });
}

Source Source::fetched(const config::Settings& settings, const Folders& folders) {
  return Source([=] { return open_source(settings, folders, true); });
}

Source Source::mirror(const Folders& folders) {
  return Source([=] { return history::Repository::open(folders.mirror()); });
}

Source Source::unmerged(const Folders& folders) {
  return Source([=] { return history::Repository::open(folders.unmerged()); });
}

const history::Repository& Source::repository() const {
  return *opened_ ? **opened_ : opened_->emplace(open_());
}

}  // namespace culprit::state
