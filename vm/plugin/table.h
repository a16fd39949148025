// Numbers pairs of numbers in the order in which they are first seen.
#pragma once

#include <stdint.h>

typedef struct {
  uint64_t first;
  uint64_t second;
  uint64_t value;  ///< The user's; 0 at first.
} Row;

typedef struct {
  Row* rows;  ///< They move when one is added.
  uint32_t count;
  uint32_t* slots;  ///< A row's number plus one, or 0.
  uint32_t slot_count;
} Table;

uint64_t hash_of_pair(uint64_t first, uint64_t second);

/// Adds a row if there is none. A table starts as all zeros.
uint32_t row_for(Table* table, uint64_t first, uint64_t second);
