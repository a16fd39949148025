#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <memory>

#include "cli/commands.h"
#include "cli/nightly_files.h"
#include "cli/workplace.h"
#include "model/errors.h"
#include "nightly/journal.h"
#include "support/text.h"

namespace culprit::cli {
namespace {

using run::nightly::Finding;

struct AckOptions {
  std::string name;
  std::string note;
  bool undo = false;
};

bool lies_in(const model::CommitId& commit, const Finding& finding,
             const history::Repository& repository) {
  return repository.is_ancestor(commit, finding.span().after) &&
         !repository.is_ancestor(commit, finding.span().before);
}

/// By id; or those that blame the commit, one for each metric; or else those whose range holds it.
std::vector<Finding> findings_named(const std::string& name, std::vector<Finding> findings,
                                    run::Lab& lab) {
  const auto those = [&](const auto& fits) {
    std::vector<Finding> found;
    std::ranges::copy_if(findings, std::back_inserter(found), fits);
    return found;
  };
  auto found = those([&](const Finding& each) { return boost::iequals(each.id, name); });
  if (!found.empty() || findings.empty()) {
    return found;
  }
  lab.use_mirror();
  const model::CommitId commit = lab.repository().resolve(name, lab.settings().source.branch);
  found = those([&](const Finding& each) {
    return each.kind != Finding::Kind::Creep && each.commit() == commit;
  });
  return found.empty()
             ? those([&](const Finding& each) { return lies_in(commit, each, lab.repository()); })
             : found;
}

void acknowledge(const Common& common, const AckOptions& options) {
  const auto lab = open_lab(common, run::Lab::Access::Read);
  const run::nightly::Journal journal(lab->store());
  std::vector<Finding> open = journal.findings();
  std::erase_if(open, [](const Finding& finding) { return !finding.open(); });
  const std::vector<Finding> named = findings_named(options.name, open, *lab);
  if (named.empty()) {
    throw model::InputError(fmt::format(
        "{} is none of the regressions and failures that `culprit nightly` has left open. "
        "`culprit status` lists them; give a commit or an id from there",
        support::one_line(options.name)));
  }
  std::string text;
  db::Transaction transaction = lab->store().transaction();
  for (const Finding& finding : named) {
    const run::nightly::Acceptance acceptance{options.note, finding.span().difference.magnitude};
    journal.accept(finding.id, options.undo ? std::nullopt : std::optional(acceptance));
    text += fmt::format("{} {}: {}\n", options.undo ? "Open again" : "Accepted", finding.id,
                        describe(finding));
  }
  transaction.commit();
  write_result(text);
  if (const auto report = read_nightly_report(common, *lab)) {
    publish_nightly_files(*lab, *report);
  }
}

}  // namespace

Action define_ack(CLI::App& command) {
  const auto options = std::make_shared<AckOptions>();
  command.description("Accept a regression that `nightly` found, so that it is no longer open");
  command.add_option("commit", options->name, "The culprit, or the finding's id, such as F3")
      ->required();
  CLI::Option* note = command.add_option("--note", options->note, "Why; the reports show it");
  command.add_flag("--undo", options->undo, "Take the acceptance back")->excludes(note);
  return [options](const Common& common) {
    acknowledge(common, *options);
    return ExitCode::Done;
  };
}

}  // namespace culprit::cli
