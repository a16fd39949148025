// What an x86 instruction does to the flow of control.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
  GoesOn,  ///< To the next instruction, or to its target.
  Jumps,   ///< To where a register or memory says.
  Calls,
  Returns,
  Traps,     ///< A system call or a software interrupt.
  EndsTrap,  ///< Back to the code that was interrupted.
} Flow;

typedef struct {
  Flow flow;
  bool has_target;
  int32_t distance;  ///< From its end to its target.
  bool writes_port;  ///< A byte, as to a serial port.
} Instruction;

Instruction decode_x86(const uint8_t* bytes, size_t size);
