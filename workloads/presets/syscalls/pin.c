// The one part that each system spells differently.
#define _GNU_SOURCE
#include "pin.h"

#include <errno.h>
#include <sched.h>
#include <unistd.h>

#if defined(__linux__)

int pin_to_cpu(int index) {
  cpu_set_t set;
  if (sched_getaffinity(0, sizeof set, &set) != 0) {
    return -1;
  }
  // Among the CPUs that this process may use, which on a host need not start at 0.
  int cpu = -1;
  for (int left = index % CPU_COUNT(&set); left >= 0; left -= CPU_ISSET(cpu, &set) ? 1 : 0) {
    ++cpu;
  }
  CPU_ZERO(&set);
  CPU_SET(cpu, &set);
  return sched_setaffinity(0, sizeof set, &set);
}

#elif defined(__FreeBSD__)

#include <sys/param.h>
// Only after sys/param.h.
#include <sys/cpuset.h>

int pin_to_cpu(int index) {
  cpuset_t set;
  CPU_ZERO(&set);
  CPU_SET(index % sysconf(_SC_NPROCESSORS_ONLN), &set);
  return cpuset_setaffinity(CPU_LEVEL_WHICH, CPU_WHICH_PID, -1, sizeof set, &set);
}

#elif defined(__NetBSD__)

int pin_to_cpu(int index) {
  cpuset_t* set = cpuset_create();
  if (set == NULL) {
    return -1;
  }
  cpuset_set((cpuid_t)(index % sysconf(_SC_NPROCESSORS_ONLN)), set);
  const int result = sched_setaffinity_np(getpid(), cpuset_size(set), set);
  cpuset_destroy(set);
  return result;
}

#else

int pin_to_cpu(int index) {
  (void)index;
  errno = ENOSYS;
  return -1;
}

#endif
