// timer FILE PROGRAM [ARGUMENT...]
// Like a BSD's `time -lp`, but to the microsecond, and into a file that the program cannot write
// over.
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { CannotRun = 126, KilledBase = 128 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time) {
  return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int fail(const char* what) {
  perror(what);
  return CannotRun;
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fputs("usage: timer FILE PROGRAM [ARGUMENT...]\n", stderr);
    return CannotRun;
  }
  const double start = now();
  const pid_t child = fork();
  if (child == 0) {
    execv(argv[2], argv + 2);
    _exit(fail(argv[2]));
  }
  int status = 0;
  struct rusage usage;
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
    return fail(argv[2]);
  }
  const double real = now() - start;

  FILE* file = fopen(argv[1], "w");
  if (file == NULL) {
    return fail(argv[1]);
  }
  fprintf(file, "real %.6f\nuser %.6f\nsys %.6f\n%ld maximum resident set size\n", real,
          seconds(usage.ru_utime), seconds(usage.ru_stime), usage.ru_maxrss);
  if (fclose(file) != 0) {
    return fail(argv[1]);
  }
  return WIFSIGNALED(status) ? KilledBase + WTERMSIG(status) : WEXITSTATUS(status);
}
