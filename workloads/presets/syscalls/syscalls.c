// /path/to/syscalls SECONDS PROCESSES PIN SMALL_BYTES LARGE_BYTES
// Runs each loop for SECONDS in PROCESSES processes, pinned if PIN is "yes", and prints their total
// rate. It keeps its files in the current folder.
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "pin.h"

static const char* program;
static double seconds;
static size_t small_bytes;
static size_t large_bytes;
static char own_file[32];

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void call_getppid(void) {
  volatile pid_t parent = getppid();
  (void)parent;
}

static void allocate(size_t bytes) {
  // Volatile, or the compiler would drop both calls.
  void* volatile block = malloc(bytes);
  if (block == NULL) {
    err(EXIT_FAILURE, "cannot allocate %zu bytes", bytes);
  }
  free(block);
}

static void allocate_small(void) { allocate(small_bytes); }

static void allocate_large(void) { allocate(large_bytes); }

static void look_up_missing_path(void) {
  if (access("no-such-file", F_OK) == 0) {
    errx(EXIT_FAILURE, "no-such-file exists");
  }
}

static void open_and_close(void) {
  if (close(open(own_file, O_RDONLY)) != 0) {
    errx(EXIT_FAILURE, "cannot open %s", own_file);
  }
}

static void fork_and_wait(void) {
  const pid_t child = fork();
  if (child == 0) {
    _exit(EXIT_SUCCESS);
  }
  if (child < 0 || waitpid(child, NULL, 0) != child) {
    err(EXIT_FAILURE, "fork");
  }
}

// Calls per second. Reading the clock can cost more than the call, so it is read between batches.
static double rate_of(void (*call)(void), double duration) {
  const double start = now();
  double calls = 0;
  double elapsed = 0;
  for (long batch = 1; elapsed < duration; batch *= elapsed < duration / 100 ? 2 : 1) {
    for (long i = 0; i < batch; ++i) {
      call();
    }
    calls += (double)batch;
    elapsed = now() - start;
  }
  return calls / elapsed;
}

// A worker's standard output is a pipe to the parent.
static void report_and_exit(double rate) {
  _exit(write(STDOUT_FILENO, &rate, sizeof rate) == sizeof rate ? EXIT_SUCCESS : EXIT_FAILURE);
}

// The program replaces itself over and over, so that no fork is counted with the execve.
static void execute_again(double start, long count) {
  const double elapsed = now() - start;
  if (count > 0 && elapsed >= seconds) {
    report_and_exit((double)count / elapsed);
  }
  char state[96];
  snprintf(state, sizeof state, "%.17g %.17g %ld", seconds, start, count + 1);
  execl(program, program, state, (char*)NULL);
  err(EXIT_FAILURE, "cannot execute %s", program);
}

// Waits until `gate` closes, so that all workers start together. A null `call` stands for execve.
static void work(void (*call)(void), int gate) {
  char nothing = 0;
  if (read(gate, &nothing, 1) != 0) {
    err(EXIT_FAILURE, "read");
  }
  if (call == NULL) {
    execute_again(now(), 0);
  } else {
    rate_of(call, seconds / 10);  // Warms the caches.
    report_and_exit(rate_of(call, seconds));
  }
}

static void get_ready(int index, int pin) {
  if (pin && pin_to_cpu(index) != 0) {
    err(EXIT_FAILURE, "cannot pin to a CPU");
  }
  snprintf(own_file, sizeof own_file, "syscalls-%d", index);
  if (close(open(own_file, O_WRONLY | O_CREAT, 0644)) != 0) {
    errx(EXIT_FAILURE, "cannot create %s", own_file);
  }
}

static void measure(const char* name, void (*call)(void), int processes, int pin) {
  // A profile is of one loop.
  const char* wanted = getenv("CULPRIT_METRIC");
  if (wanted != NULL && strcmp(wanted, name) != 0) {
    return;
  }
  int gate[2];
  int rates[2];
  if (pipe(gate) != 0 || pipe(rates) != 0) {
    err(EXIT_FAILURE, "pipe");
  }
  for (int index = 0; index < processes; ++index) {
    const pid_t worker = fork();
    if (worker < 0) {
      err(EXIT_FAILURE, "fork");
    }
    if (worker == 0) {
      close(gate[1]);
      dup2(rates[1], STDOUT_FILENO);
      get_ready(index, pin);
      work(call, gate[0]);
    }
  }
  close(gate[0]);
  close(gate[1]);
  close(rates[1]);

  double total = 0;
  for (int index = 0; index < processes; ++index) {
    double rate = 0;
    if (read(rates[0], &rate, sizeof rate) != sizeof rate) {
      errx(EXIT_FAILURE, "a process of the %s loop died", name);
    }
    total += rate;
  }
  close(rates[0]);
  while (wait(NULL) > 0) {
  }
  printf("%s: %.2f ops/s\n", name, total);
  fflush(stdout);
}

int main(int argc, char** argv) {
  program = argv[0];
  double start = 0;
  long count = 0;
  if (argc == 2 && sscanf(argv[1], "%lf %lf %ld", &seconds, &start, &count) == 3) {
    execute_again(start, count);
  }
  if (argc != 6) {
    errx(EXIT_FAILURE, "usage: syscalls SECONDS PROCESSES PIN SMALL_BYTES LARGE_BYTES");
  }
  seconds = strtod(argv[1], NULL);
  const int processes = atoi(argv[2]);
  const int pin = strcmp(argv[3], "yes") == 0;
  small_bytes = (size_t)strtoull(argv[4], NULL, 10);
  large_bytes = (size_t)strtoull(argv[5], NULL, 10);

  measure("getppid", call_getppid, processes, pin);
  measure("malloc_small", allocate_small, processes, pin);
  measure("malloc_large", allocate_large, processes, pin);
  measure("failed_lookup", look_up_missing_path, processes, pin);
  measure("open", open_and_close, processes, pin);
  measure("fork", fork_and_wait, processes, pin);
  measure("execve", NULL, processes, pin);
  return EXIT_SUCCESS;
}
