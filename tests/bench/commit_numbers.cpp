#include "bench/commit_numbers.h"

namespace culprit::bench {

model::CommitId id_of(std::size_t commit) {
  model::CommitId id;
  for (std::size_t byte = sizeof commit; byte-- > 0; commit >>= 8U) {
    id.bytes[byte] = static_cast<std::uint8_t>(commit);
  }
  return id;
}

std::size_t number_of(const model::CommitId& id) {
  std::size_t commit = 0;
  for (std::size_t byte = 0; byte < sizeof commit; ++byte) {
    commit = commit << 8U | id.bytes[byte];
  }
  return commit;
}

}  // namespace culprit::bench
