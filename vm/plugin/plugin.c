// A plugin for QEMU's emulator that counts the instructions of a session's timed command.
// Arguments: folder=PATH, kernel=LOWEST_ADDRESS, calls=on|off. All CPUs must share one thread.
//
// QEMU copies the port that carries the session's markers to PATH/markers. The plugin reads that
// right after the guest writes a byte, so counting starts at the same instruction in every run.
// At the end it writes PATH/counts.
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "counts_file.h"
#include "qemu_api.h"
#include "stacks.h"

#define EXPORTED __attribute__((visibility("default")))

enum { MostCpus = 1024, BlocksBetweenLooks = 4096, LongestInstruction = 16, LongestMarker = 16 };

EXPORTED int qemu_plugin_version = 1;

static enum { Waiting, Counting, Done } phase;
static Cpu cpus[MostCpus];
static char folder[PATH_MAX - LongestMarker];
static uint64_t kernel_start;
static bool counts_boot;  // From power-on to the first marker, in place of the command.
static bool is_x86;
static bool copies_instructions;

/// QEMU refuses most versions of its interface before it says which it has, so culprit tries them,
/// as the end of this file's name.
__attribute__((constructor)) static void choose_version(void) {
  Dl_info self;
  const char* dot = dladdr(folder, &self) != 0 ? strrchr(self.dli_fname, '.') : NULL;
  qemu_plugin_version = dot != NULL ? (int)strtol(dot + 1, NULL, 0) : 1;
}

static const char* path_of(char* path, const char* name) {
  snprintf(path, PATH_MAX, "%s/%s", folder, name);
  return path;
}

/// Whoever waits for the file takes its absence for a failure.
static void finish(void) {
  char draft[PATH_MAX];
  char whole[PATH_MAX];
  phase = Done;
  FILE* file = fopen(path_of(draft, "draft"), "we");
  if (file != NULL) {
    const bool written = write_counts(file);
    if (fclose(file) == 0 && written) {
      rename(draft, path_of(whole, "counts"));
    }
  }
}

static bool ends_with(const char* recent, const char* marker) {
  return memcmp(recent + LongestMarker - strlen(marker), marker, strlen(marker)) == 0;
}

static void read_markers(void) {
  static int markers = -1;
  static char recent[LongestMarker];
  char bytes[PATH_MAX];
  if (markers < 0) {
    markers = open(path_of(bytes, "markers"), O_RDONLY | O_CLOEXEC);
  }
  const ssize_t count = read(markers, bytes, sizeof bytes);
  for (ssize_t i = 0; i < count; ++i) {
    memmove(recent, recent + 1, LongestMarker - 1);
    recent[LongestMarker - 1] = bytes[i];
    if (phase == Waiting && ends_with(recent, ":command:0@")) {
      phase = Counting;
      start_counting();
    } else if (phase == Counting &&
               (ends_with(recent, ":check:0@") || ends_with(recent, ":finish:0@") ||
                (counts_boot && ends_with(recent, ":0@")))) {
      finish();
    }
  }
}

static void on_block(unsigned index, void* block) {
  static unsigned blocks;
  Cpu* cpu = &cpus[index % MostCpus];
  if (phase != Done && (++blocks % BlocksBetweenLooks == 0 ||
                        (cpu->block != NULL && cpu->block->last.writes_port))) {
    read_markers();
  }
  enter_block(cpu, block);
}

static void on_last_instruction(unsigned index, void* unused __attribute__((unused))) {
  cpus[index % MostCpus].reached_last = true;
}

/// A call may load its target first, and QEMU also reports the stores of an interrupt that follows.
static void on_access(unsigned index, uint32_t access, uint64_t address, void* block) {
  Cpu* cpu = &cpus[index % MostCpus];
  if (cpu->block == block && cpu->slot == 0 &&
      qemu_plugin_mem_is_store(access) == (cpu->block->last.flow == Calls)) {
    cpu->slot = address;
  }
}

static Instruction decode(const QemuInstruction* instruction) {
  uint8_t copy[LongestInstruction] = {0};
  const void* bytes = qemu_plugin_insn_data(instruction, copy, sizeof copy);
  return is_x86 ? decode_x86(copies_instructions ? copy : bytes, qemu_plugin_insn_size(instruction))
                : (Instruction){.flow = Jumps};
}

static uint64_t page_of(const Block* block, const QemuInstruction* first) {
  if (block->in_kernel) {
    return 0;
  }
  const char* bytes = qemu_plugin_insn_haddr(first);
  return bytes == NULL ? 1 : hash_of_page(bytes - block->address % PageBytes);
}

static void on_translation(QemuBlock* translated) {
  const size_t count = qemu_plugin_tb_n_insns(translated);
  // QEMU never says when it drops a block, so this lasts as long as QEMU does.
  Block* block = count == 0 ? NULL : calloc(1, sizeof *block);
  if (block == NULL) {
    return;
  }
  const QemuInstruction* first = qemu_plugin_tb_get_insn(translated, 0);
  QemuInstruction* last = qemu_plugin_tb_get_insn(translated, count - 1);
  block->address = qemu_plugin_insn_vaddr(first);
  block->end = qemu_plugin_insn_vaddr(last) + qemu_plugin_insn_size(last);
  block->last = decode(last);
  block->in_kernel = block->address >= kernel_start;
  block->instructions = (uint32_t)count;
  for (size_t i = 0; i + 1 < count; ++i) {
    block->last.writes_port |= decode(qemu_plugin_tb_get_insn(translated, i)).writes_port;
  }
  register_block(block, page_of(block, first));
  qemu_plugin_register_vcpu_tb_exec_cb(translated, on_block, NoRegisters, block);
  // Where the flow cannot be followed, every entry to the kernel so passes for a trap.
  if (count > 1 && is_x86) {
    qemu_plugin_register_vcpu_insn_exec_cb(last, on_last_instruction, NoRegisters, NULL);
  }
  if (block->last.flow == Calls || block->last.flow == Returns) {
    qemu_plugin_register_vcpu_mem_cb(last, on_access, NoRegisters, LoadsAndStores, block);
  }
}

static void on_translation_before_7(uint64_t plugin __attribute__((unused)),
                                    QemuBlock* translated) {
  on_translation(translated);
}

static const char* argument(int count, char** arguments, const char* name) {
  for (int i = 0; i < count; ++i) {
    if (strncmp(arguments[i], name, strlen(name)) == 0) {
      return arguments[i] + strlen(name);
    }
  }
  return "";
}

EXPORTED int qemu_plugin_install(uint64_t plugin, const QemuInfo* qemu, int count,
                                 char** arguments) {
  snprintf(folder, sizeof folder, "%s", argument(count, arguments, "folder="));
  kernel_start = strtoull(argument(count, arguments, "kernel="), NULL, 0);
  is_x86 = strcmp(qemu->target, "x86_64") == 0 || strcmp(qemu->target, "i386") == 0;
  copies_instructions = qemu->version >= 3;
  start_stacks(strcmp(argument(count, arguments, "calls="), "on") == 0);
  counts_boot = strcmp(argument(count, arguments, "boot="), "on") == 0;
  if (counts_boot) {
    phase = Counting;
    start_counting();
  }
  qemu_plugin_register_vcpu_tb_trans_cb(plugin,
                                        qemu_plugin_version < VersionWithUserData
                                            ? (Callback*)on_translation_before_7
                                            : (Callback*)on_translation,
                                        NULL);
  qemu_plugin_register_vcpu_idle_cb(plugin, read_markers, NULL);
  return 0;
}
