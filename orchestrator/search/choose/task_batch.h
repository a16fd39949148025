#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <vector>

#include "search/checks.h"
#include "search/infer/analysis.h"

namespace culprit::search {

/// Turns wishes to measure commits, most urgent first, into the tasks that may start now. It
/// builds what is not built, leaves alone what is being worked on, and adds reference runs.
class TaskBatch {
 public:
  TaskBatch(const Trials& trials, const Analyses& analyses);

  /// Asks for `runs` interleaved runs of each, and for builds of this kind where there are none.
  void measure(const std::vector<Subject>& subjects, std::size_t runs,
               Task::Kind build = Task::Kind::Build, const std::string& purpose = {});
  void build(const Subject& subject, Task::Kind kind, const std::string& purpose = {});
  /// With `of_build`, its runs are wanted even if the build turns out an odd one.
  void check(const Task& task, bool of_build);

  /// More would change neither the tasks nor idle().
  bool full() const { return tasks_.size() >= trials_->policy().slots && !idle(); }
  /// Nothing is wished for and nothing is under way.
  bool idle() const { return busy_.empty(); }
  /// Commits that have no good run yet and are being worked on.
  std::vector<Index> being_tried() const;
  const std::vector<Task>& tasks() const { return tasks_; }

 private:
  void add(Task task, bool of_build = false);
  std::optional<Subject> reference_for(const std::vector<Subject>& subjects) const;
  std::vector<Subject> interleave(std::vector<Subject> subjects, std::size_t runs) const;

  const Trials* trials_;
  const Analyses* analyses_;
  std::set<Subject> busy_;
  std::vector<Task> tasks_;
};

}  // namespace culprit::search
