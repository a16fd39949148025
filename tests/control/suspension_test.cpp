#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probe/cluster_node.h"

namespace culprit::probe {
namespace {

TEST(SuspensionWatch, NoticesAPauseThatNoSignalTellsOf) {
  const pid_t child = ::fork();
  if (child == 0) {
    SuspensionWatch watch;
    ::raise(SIGSTOP);
    sigset_t continued;
    ::sigemptyset(&continued);
    ::sigaddset(&continued, SIGCONT);
    ::sigwaitinfo(&continued, nullptr);  // A frozen cgroup thaws without one.
    ::_exit(watch.was_suspended() && !watch.was_suspended() ? 0 : 1);
  }
  int status = 0;
  ::waitpid(child, &status, WUNTRACED);
  ::sleep(2);
  ::kill(child, SIGCONT);
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace culprit::probe
