// What the plugin and its reader agree on. The file is a list of rows of three 64-bit numbers: one
// with the lengths of the three tables, and then the tables.
//   sites:  a page's hash and an offset in it, or 0 and an address in the kernel; unused
//   stacks: the stack that it continues, and the site of the call; the root
//   counts: a stack and a site; the instructions that ran there
#pragma once

// NOLINTBEGIN(modernize-*): it is C too.
#include <stdint.h>
#include <string.h>

/// The first stacks, from which all others grow.
enum { UserRoot, KernelRoot, InterruptRoot, Roots };
enum { PageBytes = 4096 };

/// A page of code is known by its bytes, wherever a process has mapped it. Never 0.
static inline uint64_t hash_of_page(const char* page) {
  uint64_t hash = 0;
  for (size_t at = 0; at < PageBytes; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, page + at, sizeof word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    hash ^= hash >> 32U;
  }
  return hash | 1U;
}
// NOLINTEND(modernize-*)
