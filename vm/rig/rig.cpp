#include "vm/rig/rig.h"

#include "vm/rig/rig_run.h"

namespace culprit::vm {
namespace {

SessionResult attempt_by_hooks(RigRun& run, const RigHooks& hooks) {
  if (auto failure = run.call("install", hooks.install)) {
    return *failure;
  }
  if (auto failure = run.call("boot", hooks.boot)) {
    return *failure;
  }
  if (auto failure = run.call("verify", hooks.verify)) {
    return *failure;
  }
  Command command = run.command_for(hooks.run.empty() ? R"(sh -c "$CULPRIT_COMMAND")" : hooks.run);
  command.env["CULPRIT_COMMAND"] = run.session_line();
  return run.run_session(command);
}

}  // namespace

SessionResult run_on_rig(const Rig& rig, const Session& session) {
  RigRun run(rig, session);
  SessionResult result = attempt_by_hooks(run, rig.machine.rig);
  if (!result.came_to_an_end()) {
    run.end_hooks();
    // Without a reset, every later build would seem to fail too.
    if (const auto failure = run.call("power_cycle", rig.machine.rig.power_cycle)) {
      result = {.outcome = Outcome::HostFault,
                .reason = failure->reason + "\nafter " + result.reason};
    }
  }
  run.finish();
  return result;
}

}  // namespace culprit::vm
