#include "nightly/recollection.h"

#include <algorithm>

#include "nightly/journal.h"

namespace culprit::run::nightly {
namespace {

class Recollector {
 public:
  Recollector(model::Report& report, Lab& lab)
      : report_(report),
        repository_(lab.repository()),
        findings_(Journal(lab.store()).findings()),
        acceptances_(Journal(lab.store()).acceptances()) {}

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
    std::ranges::stable_sort(report_.steps, std::greater(), [](const model::Step& step) {
      return step.span.difference.magnitude;
    });
  }

 private:
  static bool is_at(const model::Span& span, const Finding& finding) {
    return span.after == finding.span().after && span.metric == finding.span().metric;
  }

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

  bool is_earlier(const Finding& finding) const {
    return repository_.contains(finding.commit()) &&
           repository_.is_ancestor(finding.commit(), report_.old_end);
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
      if (!is_earlier(finding)) {
        return;
      }
      step = report_.steps.insert(step, finding.step);
      step->earlier = true;
      add_commits_of(*step);
    }
    step->span.id = finding.id;
    step->span.closed = undoing_of(finding);
    if (const auto acceptance = acceptances_.find(finding.id); acceptance != acceptances_.end()) {
      step->accepted = acceptance->second.note;
    }
  }

  void add_commits_of(const model::Step& step) {
    for (const auto& ids :
         {step.merged_by, step.candidates, std::vector{step.span.before, step.span.after}}) {
      for (const model::CommitId& id : ids) {
        report_.commits.try_emplace(id, repository_.commit(id));
      }
    }
    report_.commits[step.span.after].files =
        repository_.changed_files(step.span.before, step.span.after);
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
      if (failure.first == finding.commit() && failure.kind == finding.failure) {
        failure.id = finding.id;
        failure.closed = closing_of(finding);
      }
    }
  }

  model::Report& report_;
  const history::Repository& repository_;
  std::vector<Finding> findings_;
  std::map<std::string, Acceptance> acceptances_;
};

}  // namespace

void add_recollections(model::Report& report, Lab& lab) {
  report.nightly = true;
  Recollector(report, lab).add_all();
}

}  // namespace culprit::run::nightly
