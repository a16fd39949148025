#include "machine/daemons.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "vm/host/descendants.h"

namespace culprit::machine {

vm::SessionResult ending_daemons(const std::function<vm::SessionResult()>& work) {
  vm::adopt_orphans();
  const std::vector<int> earlier = vm::own_children();
  vm::SessionResult result;
  try {
    result = work();
  } catch (...) {
    vm::end_children(earlier);
    throw;
  }
  if (const std::vector<int> left = vm::end_children(earlier); !left.empty()) {
    return {.outcome = model::Outcome::HostFault,
            .reason = fmt::format("the run left a process that culprit cannot end (id {}), and the "
                                  "next run would meet it; stop it in the workload's check",
                                  fmt::join(left, ", "))};
  }
  return result;
}

}  // namespace culprit::machine
