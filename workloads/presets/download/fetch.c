// fetch once|forever http://ADDRESS:PORT/PATH FILE BYTES
// Downloads BYTES to FILE: once, and prints the throughput, or over and over until SIGTERM.
// Each system's own client reads and writes in a different way, which would be measured too.
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static int request(const char* url) {
  char host[16];
  unsigned short port = 0;
  char path[256];
  struct sockaddr_in address = {.sin_family = AF_INET};
  if (sscanf(url, "http://%15[0-9.]:%hu%255s", host, &port, path) != 3 ||
      inet_pton(AF_INET, host, &address.sin_addr) != 1) {
    errx(EXIT_FAILURE, "%s is not like http://10.0.2.100:80/download", url);
  }
  address.sin_port = htons(port);
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  char text[300];
  const int length = snprintf(text, sizeof text, "GET %s HTTP/1.0\r\n\r\n", path);
  if (connect(server, (struct sockaddr*)&address, sizeof address) != 0 ||
      write(server, text, (size_t)length) != length) {
    err(EXIT_FAILURE, "cannot reach %s", url);
  }
  return server;
}

static void skip_header(int server) {
  char letter = 0;
  for (int newlines = 0; newlines < 2;) {
    if (read(server, &letter, 1) != 1) {
      errx(EXIT_FAILURE, "the server did not answer");
    }
    if (letter != '\r') {
      newlines = letter == '\n' ? newlines + 1 : 0;
    }
  }
}

// Returns the seconds from the server's answer until the last byte was on the disk.
static double download(const char* url, const char* name, long long bytes) {
  static char block[65536];
  const int file = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
  if (file < 0) {
    err(EXIT_FAILURE, "cannot create %s", name);
  }
  const int server = request(url);
  skip_header(server);
  struct timeval start;
  gettimeofday(&start, NULL);
  for (long long received = 0; received < bytes;) {
    const ssize_t count = read(server, block, sizeof block);
    if (count <= 0) {
      errx(EXIT_FAILURE, "the download broke off after %lld of %lld bytes", received, bytes);
    }
    if (write(file, block, (size_t)count) != count) {
      errx(EXIT_FAILURE, "cannot write %s; is its disk full?", name);
    }
    received += count;
  }
  if (fsync(file) != 0 || close(file) != 0) {
    err(EXIT_FAILURE, "cannot write %s", name);
  }
  struct timeval end;
  gettimeofday(&end, NULL);
  close(server);
  return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_usec - start.tv_usec) / 1e6;
}

static void end_quietly(int signal_number) {
  (void)signal_number;
  _exit(EXIT_SUCCESS);
}

int main(int argc, char** argv) {
  if (argc != 5) {
    errx(EXIT_FAILURE, "usage: fetch once|forever URL FILE BYTES");
  }
  const long long bytes = strtoll(argv[4], NULL, 10);
  if (strcmp(argv[1], "forever") == 0) {
    signal(SIGTERM, end_quietly);
    for (;;) {
      download(argv[2], argv[3], bytes);
    }
  }
  printf("throughput: %.4f Mbit/s\n", (double)bytes * 8 / 1e6 / download(argv[2], argv[3], bytes));
  return EXIT_SUCCESS;
}
