#include "control/executors.h"

#include "control/local_executor.h"
#include "control/slurm_executor.h"

namespace culprit::control {

std::unique_ptr<Executor> executor_for(const config::Settings& settings,
                                       const state::State& state) {
  switch (settings.executor.kind) {
    case config::ExecutorKind::Slurm:
      return std::make_unique<SlurmExecutor>(settings, state.folders().work, state.store().id());
    case config::ExecutorKind::Local:
      break;
  }
  return std::make_unique<LocalExecutor>();
}

}  // namespace culprit::control
