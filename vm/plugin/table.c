#include "table.h"

#include <stdlib.h>

uint64_t hash_of_pair(uint64_t first, uint64_t second) {
  return ((first * 0x9e3779b97f4a7c15U ^ second) * 0xff51afd7ed558ccdU) >> 32U;
}

static uint32_t* slot_for(const Table* table, uint64_t first, uint64_t second) {
  for (uint64_t at = hash_of_pair(first, second);; ++at) {
    uint32_t* slot = &table->slots[at & (table->slot_count - 1)];
    if (*slot == 0 ||
        (table->rows[*slot - 1].first == first && table->rows[*slot - 1].second == second)) {
      return slot;
    }
  }
}

static void grow(Table* table) {
  table->slot_count = table->slot_count == 0 ? 1024 : 2 * table->slot_count;
  free(table->slots);
  table->slots = calloc(table->slot_count, sizeof *table->slots);
  Row* rows = realloc(table->rows, table->slot_count / 2 * sizeof *rows);
  if (table->slots == NULL || rows == NULL) {
    abort();
  }
  table->rows = rows;
  for (uint32_t row = 0; row < table->count; ++row) {
    *slot_for(table, rows[row].first, rows[row].second) = row + 1;
  }
}

uint32_t row_for(Table* table, uint64_t first, uint64_t second) {
  if (table->count == table->slot_count / 2) {
    grow(table);
  }
  uint32_t* slot = slot_for(table, first, second);
  if (*slot == 0) {
    table->rows[table->count] = (Row){first, second, 0};
    *slot = ++table->count;
  }
  return *slot - 1;
}
