#include "model/layout_check.h"

namespace culprit::model {

std::pair<std::size_t, std::size_t> LayoutCheck::shown_and_tested() const {
  std::size_t shown = 0;
  std::size_t tested = 0;
  for (const Trial& trial : trials) {
    tested += trial.share.value ? 1 : 0;
    shown += trial.share.value >= least_shown ? 1 : 0;
  }
  return {shown, tested};
}

LayoutCheck::Verdict LayoutCheck::verdict() const {
  const auto [shown, tested] = shown_and_tested();
  if (!finished || tested == 0) {
    return Verdict::Unknown;
  }
  if (shown == tested) {
    return Verdict::Survives;
  }
  return 2 * shown <= tested ? Verdict::Layout : Verdict::Partly;
}

}  // namespace culprit::model
