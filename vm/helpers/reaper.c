// reaper PROGRAM [ARGUMENT...]
// Runs a program on a Linux rig, and then ends all that it left running, daemons included.
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CannotRun = 126, KilledBase = 128 };

// From "ID (NAME) STATE PARENT ...", where the name may hold anything.
static long parent_of(long process) {
  char text[256];
  snprintf(text, sizeof text, "/proc/%ld/stat", process);
  FILE* file = fopen(text, "r");
  if (file == NULL) {
    return 0;
  }
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  const char* name_end = strrchr(text, ')');
  return name_end != NULL ? strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static int kill_children(void) {
  int killed = 0;
  DIR* processes = opendir("/proc");
  if (processes == NULL) {
    return 0;
  }
  for (const struct dirent* entry = NULL; (entry = readdir(processes)) != NULL;) {
    const long process = strtol(entry->d_name, NULL, 10);
    killed += process > 0 && parent_of(process) == getpid() && kill((pid_t)process, SIGKILL) == 0;
  }
  closedir(processes);
  return killed;
}

int main(int argc, char** argv) {
  if (argc < 2) {
    fputs("usage: reaper PROGRAM [ARGUMENT...]\n", stderr);
    return CannotRun;
  }
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t child = fork();
  if (child <= 0) {
    if (child == 0) {
      execvp(argv[1], argv + 1);
    }
    perror(argv[1]);
    return CannotRun;
  }
  // What ends the program must leave this process to clear up.
  signal(SIGTERM, SIG_IGN);
  signal(SIGHUP, SIG_IGN);
  int status = 0;
  for (pid_t ended = 0; ended >= 0 && ended != child;) {
    ended = wait(&status);
  }
  // Each child that dies hands its own children to this process.
  for (int killed = 0; (killed = kill_children()) > 0;) {
    while (killed-- > 0) {
      wait(NULL);
    }
  }
  return WIFSIGNALED(status) ? KilledBase + WTERMSIG(status) : WEXITSTATUS(status);
}
