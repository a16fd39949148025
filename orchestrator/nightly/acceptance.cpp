#include "nightly/acceptance.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <iterator>

#include "model/errors.h"
#include "nightly/journal.h"
#include "state/source.h"
#include "support/text.h"

namespace culprit::nightly {
namespace {

/// By id; or those that blame the commit, one for each metric; or else those whose range holds it.
std::vector<Finding> findings_named(const std::string& name, const std::vector<Finding>& findings,
                                    const state::Source& source, const std::string& branch) {
  const auto those = [&](const auto& fits) {
    std::vector<Finding> found;
    std::ranges::copy_if(findings, std::back_inserter(found),
                         [&](const Finding& each) { return each.open() && fits(each); });
    return found;
  };
  auto found = those([&](const Finding& each) { return boost::iequals(each.id, name); });
  if (!found.empty() || std::ranges::none_of(findings, &Finding::open)) {
    return found;
  }
  const history::Repository& repository = source.repository();
  const model::CommitId commit = repository.resolve(name, branch);
  found = those([&](const Finding& each) {
    return each.kind != Finding::Kind::Creep && each.commit() == commit;
  });
  return !found.empty() ? found : those([&](const Finding& each) {
    return repository.is_ancestor(commit, each.span().after) &&
           !repository.is_ancestor(commit, each.span().before);
  });
}

}  // namespace

std::vector<Finding> accept(const state::State& state, const config::Settings& settings,
                            const std::string& name, const std::optional<std::string>& note) {
  const auto journal = Journal::find(state, settings.file, settings.variant);
  std::vector<Finding> named =
      findings_named(name, journal ? journal->findings() : std::vector<Finding>(),
                     state::Source::mirror(state.folders()), settings.source.branch);
  if (named.empty()) {
    throw model::InputError(fmt::format(
        "{} is none of the regressions and failures that `culprit nightly` has left open. "
        "`culprit status` lists them; give a commit or an id from there",
        support::one_line(name)));
  }
  db::Transaction transaction = journal->transaction();
  for (const Finding& finding : named) {
    journal->accept(finding.id, note);
  }
  transaction.commit();
  return named;
}

}  // namespace culprit::nightly
