// Follows each CPU's call stack from the blocks that it runs, and counts instructions by stack.
//
// A plugin cannot read registers, but it sees where a call stores its return address. What the
// thread was doing is noted under that address, and taken up again by the return that loads it. So
// a switch of threads or a longjmp needs no knowledge of the guest's system.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "x86.h"

/// A run of instructions that QEMU translated as one.
typedef struct {
  uint64_t address;
  uint64_t end;
  Instruction last;
  bool in_kernel;
  uint32_t instructions;
  uint32_t site;
  // The stack under which it last ran and last called, each with the row that this led to.
  uint32_t counted_under;
  uint32_t count_row;
  uint32_t called_under;
  uint32_t call_row;
} Block;

typedef struct {
  uint32_t stack;
  uint32_t interrupted;  ///< The chain of what traps and interrupts have put aside.
} Thread;

typedef struct {
  Thread thread;
  Block* block;
  bool reached_last;  ///< Its last instruction has begun, so no earlier one faulted.
  uint64_t slot;      ///< Where that instruction kept or found a return address, or 0.
} Cpu;

/// Without `with_calls`, a stack is only its root.
void start_stacks(bool with_calls);
void start_counting(void);

/// `page` is the hash of a user's page, and 0 in the kernel.
void register_block(Block* block, uint64_t page);
void enter_block(Cpu* cpu, Block* block);

/// See counts_file.h.
bool write_counts(FILE* file);
