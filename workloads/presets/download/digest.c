// digest BYTES
// Prints how long it takes to compute the FNV-1a digest of BYTES on every CPU at once. That is a
// fixed amount of work without system calls, so it takes longer only if the kernel takes the CPU
// away.
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static uint64_t digest_of_counting(uint64_t bytes) {
  uint64_t digest = 0xcbf29ce484222325U;
  for (uint64_t i = 0; i < bytes; ++i) {
    digest = (digest ^ (i & 0xffU)) * 0x100000001b3U;
  }
  return digest;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    errx(EXIT_FAILURE, "usage: digest BYTES");
  }
  struct timeval start;
  gettimeofday(&start, NULL);
  // A single process would move to a CPU that the download leaves alone.
  for (long cpus = sysconf(_SC_NPROCESSORS_ONLN); cpus > 0; --cpus) {
    const pid_t child = fork();
    if (child < 0) {
      err(EXIT_FAILURE, "fork");
    }
    if (child == 0) {
      volatile uint64_t digest = digest_of_counting(strtoull(argv[1], NULL, 10));
      (void)digest;
      _exit(EXIT_SUCCESS);
    }
  }
  for (int status = 0; wait(&status) > 0;) {
    if (status != 0) {
      errx(EXIT_FAILURE, "a process died");
    }
  }
  struct timeval end;
  gettimeofday(&end, NULL);
  timersub(&end, &start, &end);
  printf("digest: %ld.%06ld s\n", (long)end.tv_sec, (long)end.tv_usec);
  return EXIT_SUCCESS;
}
