#include "proof/explain/explain.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <array>

#include "model/errors.h"
#include "probe/host_lock.h"
#include "proof/direct_run.h"
#include "proof/explain/profile.h"
#include "proof/guarded.h"
#include "state/stored_json.h"
#include "support/text.h"

namespace culprit::machine {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile::Entry, samples, file)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, functions, source, caveat)

}  // namespace culprit::machine

namespace culprit::proof {
namespace {

constexpr std::size_t enough_samples = 10'000;
constexpr std::size_t most_profiled_runs = 10;

/// Adds one more run to `profile`.
void profile_guarded(const DirectRun& run, Profile& profile) {
  const std::string result = guarded([&] {
    const probe::HostLock lock(run.machine().lease(), [](const std::string& holder) {
      if (!holder.empty()) {
        spdlog::info("waiting: {}", support::one_line(holder));
      }
    });
    run.require_completed(run.machine().profile(run.request(), profile));
    return state::json_text(profile);
  });
  profile = nlohmann::json::parse(result).get<Profile>();
}

bool mostly_unknown(const Profile& profile) {
  const auto count = [&](const char* name) {
    return profile.functions.contains(name) ? profile.functions.at(name).samples : 0;
  };
  return 2 * count(machine::unknown_code_entry) >
         profile.samples() - count(machine::user_space_entry) - count(machine::idle_entry);
}

std::string describe_method(const std::array<Profile, 2>& profiles, std::size_t runs) {
  std::string method =
      fmt::format("From {} {}, in {} of each commit.",
                  support::count_of(profiles[0].samples() + profiles[1].samples(), "sample"),
                  profiles[1].source, support::count_of(runs, "run"));
  method += profiles[1].caveat.empty() ? "" : " " + profiles[1].caveat;
  if (mostly_unknown(profiles[1])) {
    method +=
        " Most of the kernel's time lay outside its symbols: in modules, or the kernel was moved "
        "(turn KASLR off).";
  }
  return method;
}

}  // namespace

bisect::Explanation explain(state::Session& session, const bisect::MeasuredStep& step,
                            std::optional<std::size_t> runs, const control::Drive& drive) {
  const std::array sides{session.project.target_at(step.span.before, step.variant),
                         session.project.target_at(step.span.after, step.variant)};
  machine::machine_for(session.project.settings_of(step.variant))->check_profiler();
  EnsureBuilt builds(session, {sides.begin(), sides.end()});
  drive(builds, {});
  std::array<Profile, 2> profiles;
  const auto least_samples = [&] { return std::min(profiles[0].samples(), profiles[1].samples()); };
  std::size_t done = 0;
  for (; runs ? done < *runs : done < most_profiled_runs && least_samples() < enough_samples;
       ++done) {
    for (const std::size_t side : {done % 2, 1 - done % 2}) {
      spdlog::info("profiling {} (run {})", sides.at(side).commit->brief(), done + 1);
      const DirectRun run(session.state, session.project, session.results, sides.at(side),
                          step.workload, "explain");
      profile_guarded(run, profiles.at(side));
    }
  }
  if (least_samples() == 0) {
    throw model::InputError(
        "the workload ended before a single sample was taken. Make it run for a second or more");
  }
  const bool child_is_slower =
      step.span.difference.regression != (step.span.side == model::Side::Old);
  bisect::Explanation explanation{compare_profiles(profiles[0], profiles[1],
                                                   session.project.repository().changed_files(
                                                       step.span.before, step.span.after),
                                                   child_is_slower),
                                  describe_method(profiles, done)};
  bisect::store_explanation(session.state.store(), step, explanation);
  return explanation;
}

}  // namespace culprit::proof
