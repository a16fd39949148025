#pragma once

#include <utility>

#include "state/keys.h"
#include "state/project.h"
#include "state/results.h"
#include "state/state.h"

namespace culprit::state {

/// What one command that measures works with. `state` must be locked.
struct Session {
  Session(const State& locked, config::Settings settings, Source source,
          config::Accel accelerator = config::Accel::Auto)
      : state(locked),
        project(Project::to_measure(std::move(settings), std::move(source), accelerator)) {
    if (state.store().writable()) {
      state.store().add_command_start();
    }
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { project.give_back_machines(); }

  const State& state;
  Project project;
  CurrentKeys keys{state.store(), project};
  Results results{state.store(), project, keys};
};

}  // namespace culprit::state
