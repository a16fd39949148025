#include "bisect/proofs.h"

#include <fmt/format.h>

#include <algorithm>

#include "state/json.h"

namespace culprit::model {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Interval, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Difference, before, after, change, interval,
                                                regression)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Verification, trial, difference, recovered, problem)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FunctionTime, name, file, before, after, touched,
                                                margin)

}  // namespace culprit::model

namespace culprit::run {
namespace {

constexpr auto profile_topic = "profile";
constexpr auto verification_topic = "verification";

std::string proof_subject(Lab& lab, const StepSite& site) {
  return fmt::format(
      "{}..{} {}", site.span.before.hex(), site.span.after.hex(),
      lab.catalog().series_of(lab.target_at(site.span.after, site.variant), site.workload));
}

void add_verification(model::Step& step, const nlohmann::json& stored,
                      const model::CommitId& new_end) {
  auto verification = stored.at("verification").get<model::Verification>();
  if (const auto base = stored.at("base").get<model::CommitId>(); base != new_end) {
    verification.trial += ", on " + base.brief();
  }
  std::erase_if(step.verifications, [&](const model::Verification& earlier) {
    return earlier.trial == verification.trial;
  });
  step.verifications.push_back(std::move(verification));
}

}  // namespace

StepSite site_of(const Lab& lab, const SearchSpec& spec, const model::Span& span) {
  for (const std::string& workload : spec.workloads) {
    for (const config::Metric& metric : workload_named(lab.settings(), workload).metrics) {
      if (spec.workloads.size() > 1 && span.metric == workload + "." + metric.judged.name) {
        return {span, spec.variant, workload, metric.judged.name};
      }
    }
  }
  return {span, spec.variant, spec.workloads.front(), span.metric};
}

void store_explanation(Lab& lab, const StepSite& site, const Explanation& explanation) {
  lab.store().annotate(
      profile_topic, proof_subject(lab, site),
      json_text({{"functions", explanation.functions}, {"method", explanation.method}}));
}

void store_verification(Lab& lab, const StepSite& site, const model::CommitId& base,
                        const model::Verification& verification) {
  lab.store().annotate(
      verification_topic, proof_subject(lab, site),
      json_text({{"metric", site.metric}, {"base", base}, {"verification", verification}}));
}

void add_proofs(model::Report& report, Lab& lab, const SearchSpec& spec) {
  const auto profiles = lab.store().annotations(profile_topic);
  const auto verifications = lab.store().annotations(verification_topic);
  if (profiles.empty() && verifications.empty()) {
    return;
  }
  for (model::Step& step : report.steps) {
    const StepSite site = site_of(lab, spec, step.span);
    const std::string subject = proof_subject(lab, site);
    for (const db::AnnotationRow& row : profiles) {
      if (row.subject == subject) {
        const auto stored = nlohmann::json::parse(row.details);
        stored.at("functions").get_to(step.profile);
        stored.at("method").get_to(step.profile_method);
      }
    }
    for (const db::AnnotationRow& row : verifications) {
      if (row.subject != subject) {
        continue;
      }
      if (const auto stored = nlohmann::json::parse(row.details);
          stored.at("metric") == site.metric) {
        add_verification(step, stored, report.new_end);
      }
    }
  }
}

}  // namespace culprit::run
