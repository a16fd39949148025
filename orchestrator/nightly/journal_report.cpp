#include "nightly/journal_report.h"

#include <algorithm>

#include "nightly/journal.h"
#include "nightly/matching.h"
#include "nightly/overview.h"

namespace culprit::nightly {
namespace {

bool is_at(const model::Span& span, const Finding& finding) {
  return span.after == finding.span().after && span.metric == finding.span().metric;
}

void add_earlier_step(model::Report& report, const Finding& finding,
                      const history::Repository& repository) {
  if (std::ranges::any_of(report.steps,
                          [&](const auto& step) { return is_at(step.span, finding); }) ||
      !repository.contains(finding.commit()) ||
      !repository.is_ancestor(finding.commit(), report.old_end)) {
    return;
  }
  model::Step& step = report.steps.emplace_back(finding.step);
  step.earlier = true;
  for (const auto& ids :
       {step.merged_by, step.candidates, std::vector{step.span.before, step.span.after}}) {
    for (const model::CommitId& id : ids) {
      report.commits.try_emplace(id, repository.commit(id));
    }
  }
  report.commits[step.span.after].files =
      repository.changed_files(step.span.before, step.span.after);
}

class JournalState {
 public:
  JournalState(model::Report& report, const Journal& journal)
      : report_(report), findings_(journal.findings()), acceptances_(journal.acceptances()) {}

  void add_all() {
    for (const Finding& finding : findings_) {
      if (finding.state == Finding::State::Suspected) {
        name_suspicion(finding);
      } else if (finding.on_branch() && finding.kind == Finding::Kind::Step) {
        add_step(finding);
      } else if (finding.on_branch() && finding.kind == Finding::Kind::Creep) {
        add_creep(finding);
      } else if (finding.on_branch()) {
        name_failure(finding);
      }
    }
  }

 private:
  std::string undoing_of(const Finding& finding) const {
    const auto fix = std::ranges::find(findings_, finding.fixed_by, &Finding::id);
    return fix == findings_.end() ? "" : "Undone by " + place_of(*fix);
  }

  std::string closing_of(const Finding& finding) const {
    const auto acceptance = acceptances_.find(finding.id);
    if (!finding.open() || acceptance == acceptances_.end()) {
      return undoing_of(finding);
    }
    return acceptance->second.note.empty() ? "Accepted" : "Accepted: " + acceptance->second.note;
  }

  void name_suspicion(const Finding& finding) {
    for (model::Undecided& open : report_.undecided) {
      if (is_at(open.span, finding)) {
        open.span.id = finding.id;
      }
    }
  }

  void add_step(const Finding& finding) {
    auto step = std::ranges::find_if(
        report_.steps, [&](const model::Step& each) { return is_at(each.span, finding); });
    if (step == report_.steps.end()) {
      return;
    }
    step->span.id = finding.id;
    step->span.closed = undoing_of(finding);
    if (const auto acceptance = acceptances_.find(finding.id); acceptance != acceptances_.end()) {
      step->accepted = acceptance->second.note;
    }
  }

  void add_creep(const Finding& finding) {
    const std::string closed = closing_of(finding);
    const auto creep = std::ranges::find_if(
        report_.gradual, [&](const model::Span& span) { return is_at(span, finding); });
    if (creep != report_.gradual.end()) {
      creep->id = finding.id;
      creep->closed = closed;
      return;
    }
    const std::string note = finding.id + ", found on an earlier night: " + describe(finding) +
                             "." + (closed.empty() ? "" : " " + closed);
    if (std::ranges::find(report_.notes, note) == report_.notes.end()) {
      report_.notes.push_back(note);
    }
  }

  void name_failure(const Finding& finding) {
    for (model::FailedStretch& failure : report_.failures) {
      if (failure.first == finding.commit() && failure.kind == finding.failure &&
          failure.metric == finding.span().metric) {
        failure.id = finding.id;
        failure.closed = closing_of(finding);
      }
    }
  }

  model::Report& report_;
  std::vector<Finding> findings_;
  std::map<std::string, Acceptance> acceptances_;
};

}  // namespace

bisect::Completion earlier_steps_in(const Journal& journal) {
  return [journal](model::Report& report, const history::Repository& repository) {
    for (const Finding& finding : named_as_in(report, journal.findings())) {
      if (finding.on_branch() && finding.kind == Finding::Kind::Step) {
        add_earlier_step(report, finding, repository);
      }
    }
    std::ranges::stable_sort(report.steps, std::greater(), [](const model::Step& step) {
      return step.span.difference.magnitude;
    });
  };
}

void add_journal_state(model::Report& report, const Journal& journal) {
  report.nightly = true;
  report.watch = watch_of(journal);
  JournalState(report, journal).add_all();
}

model::Report report_of(const state::State& state, const bisect::OpenedSearch& search,
                        state::Detail detail) {
  const auto journal = search.row().kind == state::SearchKind::Nightly
                           ? Journal::find(state, search.config_file(), search.spec().variant)
                           : std::nullopt;
  if (!journal) {
    return search.report(detail);
  }
  model::Report report = search.report(detail, earlier_steps_in(*journal));
  add_journal_state(report, *journal);
  return report;
}

std::optional<state::StoredSearch> latest_nightly_search(const state::State& state,
                                                         const config::Settings& settings) {
  for (const state::StoredSearch& search : state.store().searches()) {
    if (search.kind == state::SearchKind::Nightly && belongs_to(state, search, settings.file) &&
        bisect::spec_from_json(search.details).variant == settings.variant) {
      return search;
    }
  }
  return std::nullopt;
}

}  // namespace culprit::nightly
