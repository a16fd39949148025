#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "search/record.h"

// What has to be done before a finding stands: all that could put the blame on an innocent commit,
// apart from the noise of runs.
namespace culprit::search {

/// When a check is due.
enum class Stage {
  Builds,      ///< First and alone: which builds and runs may be compared.
  BrokenEnds,  ///< Before the search goes on, as are the next.
  Steps,
  LateSteps,  ///< Each of the rest waits for all else, which may answer it for nothing.
  BrokenCommits,
  Rates,
};

using Checks = std::multimap<Stage, Task>;

inline Task rebuild(const Subject& subject, std::string purpose) {
  return {Task::Kind::FreshBuild, {subject}, std::move(purpose)};
}

/// Makes anew, without any cache, at least all that sets `subject` apart from `other`.
inline Task rebuild_beside(const Subject& subject, const Subject& other, std::string purpose) {
  return subject.settings == other.settings
             ? Task{Task::Kind::RoundTrip, {subject, other}, std::move(purpose)}
             : rebuild(subject, std::move(purpose));
}

/// One block in which each of `subjects` runs so many times, in turn.
inline Task run_in_turn(const std::vector<Subject>& subjects, std::size_t times,
                        std::string purpose) {
  Task task{Task::Kind::Run, {}, std::move(purpose)};
  for (std::size_t turn = 0; turn < times; ++turn) {
    task.subjects.insert(task.subjects.end(), subjects.begin(), subjects.end());
  }
  return task;
}

}  // namespace culprit::search
