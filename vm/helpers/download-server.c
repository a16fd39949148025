// download-server BYTES BITS_PER_SECOND
// Answers any HTTP request with BYTES of incompressible data, at that rate (0 for no limit).
// Standard input is one connection, as QEMU's guestfwd and inetd give it, or a listening socket.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { BlockBytes = 65536, PacketBytes = 1460 };

// A client that falls behind may catch up by this much and no more, as on a real line.
static const double SlackSeconds = 0.05;

static unsigned char block[BlockBytes];

static void fill_block(void) {
  uint32_t state = 1;
  for (size_t i = 0; i < sizeof block; ++i) {
    state = state * 1664525U + 1013904223U;
    block[i] = (unsigned char)(state >> 24U);
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// Reads up to the first empty line.
static int read_request(int client) {
  int newlines = 0;
  char letter = 0;
  while (newlines < 2 && read(client, &letter, 1) == 1) {
    if (letter != '\r') {
      newlines = letter == '\n' ? newlines + 1 : 0;
    }
  }
  return newlines == 2;
}

// Waits until the line has carried `seconds` more of data, and returns that moment.
static double pace(double due, double seconds) {
  const double time = now();
  due = (due < time - SlackSeconds ? time - SlackSeconds : due) + seconds;
  const struct timespec until = {(time_t)due, (long)((due - (double)(time_t)due) * 1e9)};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
  return due;
}

static int serve(int client, uint64_t bytes, double bytes_per_second) {
  if (!read_request(client)) {
    return EXIT_FAILURE;
  }
  dprintf(client,
          "HTTP/1.0 200 OK\r\nContent-Type: application/octet-stream\r\n"
          "Content-Length: %llu\r\nConnection: close\r\n\r\n",
          (unsigned long long)bytes);
  // About a millisecond at a time, so that packets arrive evenly and not in bursts.
  const double wanted = bytes_per_second > 0 ? bytes_per_second / 1000 : BlockBytes;
  const size_t step =
      wanted >= BlockBytes ? BlockBytes : ((size_t)wanted / PacketBytes + 1) * PacketBytes;
  double due = now();
  for (uint64_t sent = 0; sent < bytes;) {
    const size_t offset = sent % BlockBytes;
    size_t count = step < BlockBytes - offset ? step : BlockBytes - offset;
    count = count < bytes - sent ? count : bytes - sent;
    if (bytes_per_second > 0) {
      due = pace(due, (double)count / bytes_per_second);
    }
    const ssize_t written = write(client, block + offset, count);
    if (written <= 0) {
      return EXIT_FAILURE;
    }
    sent += (uint64_t)written;
  }
  return EXIT_SUCCESS;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fputs("usage: download-server BYTES BITS_PER_SECOND\n", stderr);
    return EXIT_FAILURE;
  }
  const uint64_t bytes = strtoull(argv[1], NULL, 10);
  const double bytes_per_second = strtod(argv[2], NULL) / 8;
  fill_block();

  int listening = 0;
  socklen_t size = sizeof listening;
  getsockopt(STDIN_FILENO, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size);
  if (!listening) {
    return serve(STDIN_FILENO, bytes, bytes_per_second);
  }
  signal(SIGCHLD, SIG_IGN);
  for (int client = 0; (client = accept(STDIN_FILENO, NULL, NULL)) >= 0; close(client)) {
    if (fork() == 0) {
      return serve(client, bytes, bytes_per_second);
    }
  }
  return EXIT_FAILURE;
}
