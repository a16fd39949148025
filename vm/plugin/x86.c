#include "x86.h"

#include <string.h>

static bool is_prefix(uint8_t byte) {
  static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
                                     0x66, 0x67, 0xf0, 0xf2, 0xf3};
  return (byte & 0xf0U) == 0x40 || memchr(prefixes, byte, sizeof prefixes) != NULL;
}

static Instruction relative(Flow flow, const uint8_t* operand, size_t size) {
  Instruction result = {.flow = flow, .has_target = size == 1 || size == 4};
  if (size == 1) {
    result.distance = operand[0] < 0x80 ? operand[0] : operand[0] - 0x100;
  } else if (size == 4) {
    memcpy(&result.distance, operand, size);
  }
  return result;
}

static Instruction with_two_byte_opcode(const uint8_t* bytes, size_t size) {
  if ((bytes[0] & 0xf0U) == 0x80) {
    return relative(GoesOn, bytes + 1, size - 1);
  }
  switch (bytes[0]) {
    case 0x05:  // syscall
    case 0x34:  // sysenter
      return (Instruction){.flow = Traps};
    case 0x07:  // sysret
    case 0x35:  // sysexit
      return (Instruction){.flow = EndsTrap};
    default:
      return (Instruction){.flow = GoesOn};
  }
}

Instruction decode_x86(const uint8_t* bytes, size_t size) {
  for (; size > 1 && is_prefix(bytes[0]); --size) {
    ++bytes;
  }
  const uint8_t opcode = bytes[0];
  if (opcode == 0x0f && size > 1) {
    return with_two_byte_opcode(bytes + 1, size - 1);
  }
  if (opcode == 0xff && size > 1) {
    static const Flow by_extension[] = {GoesOn, GoesOn, Calls, Jumps, Jumps, Jumps, GoesOn, GoesOn};
    return (Instruction){.flow = by_extension[(bytes[1] >> 3U) & 7U]};
  }
  if ((opcode & 0xf0U) == 0x70 || (opcode & 0xfcU) == 0xe0 || opcode == 0xe9 || opcode == 0xeb) {
    return relative(GoesOn, bytes + 1, size - 1);
  }
  switch (opcode) {
    case 0xe8:
      return relative(Calls, bytes + 1, size - 1);
    case 0xc2:
    case 0xc3:
      return (Instruction){.flow = Returns};
    case 0x9a:  // The far calls, jumps and returns.
    case 0xca:
    case 0xcb:
    case 0xea:
      return (Instruction){.flow = Jumps};
    case 0xcc:
    case 0xcd:
      return (Instruction){.flow = Traps};
    case 0xcf:
      return (Instruction){.flow = EndsTrap};
    default:
      return (Instruction){.flow = GoesOn, .writes_port = opcode == 0xee || opcode == 0x6e};
  }
}
