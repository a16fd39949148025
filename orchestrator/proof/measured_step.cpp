#include "proof/measured_step.h"

#include "model/errors.h"

namespace culprit::proof {

bisect::MeasuredStep measured_step(state::Session& session, const bisect::OpenedSearch& search,
                                   const model::Report& report, const model::Step& step) {
  const model::Span& span = step.span;
  const auto [workload, metric] = bisect::origin_of(report, step);
  const state::Target target = session.project.target_at(span.after, search.spec().variant);
  const std::string series = session.keys.series_of(target, workload);
  if (series !=
      state::RecordedKeys(session.state.store(), search.row().id).series_of(target, workload)) {
    throw model::InputError(
        "the config, the tools or the host have changed since the search, so new runs would not "
        "compare with its steps. Change them back, or search again with `culprit run`");
  }
  return {span,         target.variant, workload,
          metric,       series,         metric_named(report, span.metric).unit,
          step.bad_runs};
}

}  // namespace culprit::proof
