#include "stacks.h"

#include "counts_file.h"
#include "table.h"

enum {
  FrameSlots = 1U << 20U,
  /// Past these, deeper calls count for their callers. The functions' own counts stay exact.
  MostStacks = 1U << 20U,
  MostCounts = 1U << 22U,
  /// A call that one of so many callers has made already is a recursion, and adds no depth.
  LongestRecursion = 32,
  /// Hardware interrupts come between blocks. An entry is taken for one of theirs unless more than
  /// one arrival in so many had another cause.
  ArrivalsForATrap = 32,
};

static const uint32_t NoRow = UINT32_MAX;

typedef struct {
  uint64_t key;
  Thread thread;
} Frame;

static Table sites;   // The value is 1 for an entry to the kernel.
static Table stacks;  // The value is the root.
static Table counts;
static Table entries;      // By site, two rows: all arrivals, and those by a trap.
static Table interrupted;  // In two steps: the chain with a stack, and that with where to go on.
static Frame frames[FrameSlots];
static bool follows_calls;
static bool is_counting;

void start_stacks(bool with_calls) {
  follows_calls = with_calls;
  for (uint32_t root = 0; root < Roots; ++root) {
    const uint32_t row = row_for(&stacks, root, NoRow);
    stacks.rows[row].value = root;
  }
  row_for(&interrupted, NoRow, NoRow);  // Row 0 is the empty chain.
}

void start_counting(void) { is_counting = true; }

void register_block(Block* block, uint64_t page) {
  block->site = row_for(&sites, page, page == 0 ? block->address : block->address % PageBytes);
  block->counted_under = block->called_under = NoRow;
}

static uint32_t root_of(uint64_t stack) { return (uint32_t)stacks.rows[stack].value; }

static uint32_t with_call(uint32_t stack, uint32_t site) {
  uint64_t caller = stack;
  for (int depth = 0; caller >= Roots && depth < LongestRecursion; ++depth) {
    if (stacks.rows[caller].second == site) {
      return (uint32_t)caller;
    }
    caller = stacks.rows[caller].first;
  }
  if (stacks.count == MostStacks) {
    return stack;
  }
  const uint32_t longer = row_for(&stacks, stack, site);
  stacks.rows[longer].value = root_of(stack);
  return longer;
}

static void go_deeper(Thread* thread, Block* from) {
  if (!is_counting || !follows_calls) {
    return;
  }
  if (from->called_under != thread->stack) {
    from->called_under = thread->stack;
    from->call_row = with_call(thread->stack, from->site);
  }
  thread->stack = from->call_row;
}

/// Processes have their stacks at the same addresses, so in user space the return address counts.
static uint64_t frame_key(const Cpu* cpu, uint64_t return_address) {
  return cpu->block->in_kernel ? cpu->slot : cpu->slot ^ (return_address << 24U);
}

static Frame* frame_for(uint64_t key) { return &frames[hash_of_pair(key, 0) % FrameSlots]; }

static void call(Cpu* cpu) {
  const uint64_t key = frame_key(cpu, cpu->block->end);
  *frame_for(key) = (Frame){key, cpu->thread};
  if (cpu->block->in_kernel) {
    *frame_for(cpu->block->end) = (Frame){cpu->block->end, cpu->thread};
  }
  go_deeper(&cpu->thread, cpu->block);
}

static void return_to(Cpu* cpu, const Block* next) {
  const uint64_t key = frame_key(cpu, next->address);
  Frame* frame = frame_for(key);
  if (frame->key == key) {
    cpu->thread = frame->thread;
    // In user space it stays, for the other side of a fork.
    frame->key = cpu->block->in_kernel ? 0 : key;
  } else if (cpu->block->in_kernel) {
    // Entry code moves its return address elsewhere. If no call ever left this one, it starts a
    // new thread.
    frame = frame_for(next->address);
    cpu->thread = frame->key == next->address ? frame->thread : (Thread){KernelRoot, 0};
  } else {
    cpu->thread.stack = (uint32_t)stacks.rows[cpu->thread.stack].first;
  }
}

static bool is_entry(const Block* block) { return sites.rows[block->site].value != 0; }

static void end_trap(Thread* thread, const Block* next) {
  if (thread->interrupted == 0) {
    return;
  }
  const Row outer = interrupted.rows[thread->interrupted];
  const Row inner = interrupted.rows[outer.first];
  // A kernel also uses iret on itself, to serialise.
  if (next->in_kernel && !is_entry(next) && root_of(inner.second) == UserRoot) {
    return;
  }
  // After exec or for a signal, a system call does not end where it began.
  const uint64_t resume_at = outer.second - NoRow - 1;
  const bool elsewhere = resume_at != 0 && !next->in_kernel && next->address != resume_at;
  *thread = (Thread){elsewhere ? UserRoot : (uint32_t)inner.second, (uint32_t)inner.first};
}

/// Whether the CPU got from one block to the next by a trap or an interrupt.
static bool breaks_flow(const Block* from, const Block* next) {
  if (!next->in_kernel) {
    return false;
  }
  const Instruction last = from->last;
  if (!from->in_kernel || last.flow == Traps) {
    return true;
  }
  if (!last.has_target && last.flow != GoesOn) {
    return is_entry(next);
  }
  // QEMU starts again inside a block for a repeated instruction, or one that touches a device.
  const bool inside = from->address <= next->address && next->address <= from->end;
  return !inside && next->address != from->end + (uint64_t)(int64_t)last.distance;
}

static void start_trap(Cpu* cpu, const Block* entry) {
  Block* from = cpu->block;
  const bool is_call = cpu->reached_last && from->last.flow == Traps;
  const uint32_t arrivals = row_for(&entries, entry->site, 0);
  const uint32_t traps = row_for(&entries, entry->site, 1);
  sites.rows[entry->site].value = 1;
  entries.rows[arrivals].value += 1;
  entries.rows[traps].value += is_call || !cpu->reached_last ? 1 : 0;

  Thread* thread = &cpu->thread;
  const bool from_user = root_of(thread->stack) == UserRoot;
  const uint32_t chain = row_for(&interrupted, from_user ? 0 : thread->interrupted, thread->stack);
  // The sum keeps the two kinds of row apart.
  thread->interrupted = row_for(&interrupted, chain, (is_call ? from->end : 0) + NoRow + 1);
  if (entries.rows[traps].value * ArrivalsForATrap < entries.rows[arrivals].value) {
    thread->stack = InterruptRoot;
  } else if (from_user) {
    thread->stack = KernelRoot;
  } else {
    go_deeper(thread, from);
  }
}

static void follow(Cpu* cpu, const Block* next) {
  const Flow flow = cpu->reached_last ? cpu->block->last.flow : GoesOn;
  if (flow == Calls && cpu->slot != 0) {
    call(cpu);
  } else if (flow == Returns && cpu->slot != 0) {
    return_to(cpu, next);
  } else if (flow == EndsTrap) {
    end_trap(&cpu->thread, next);
  }
  if (breaks_flow(cpu->block, next)) {
    start_trap(cpu, next);
  } else if (next->in_kernel == (root_of(cpu->thread.stack) == UserRoot)) {
    cpu->thread = (Thread){next->in_kernel ? KernelRoot : UserRoot, 0};
  }
}

void enter_block(Cpu* cpu, Block* block) {
  if (cpu->block != NULL) {
    follow(cpu, block);
  }
  cpu->block = block;
  cpu->reached_last = block->instructions == 1;
  cpu->slot = 0;
  if (!is_counting) {
    return;
  }
  const uint32_t stack = cpu->thread.stack;
  if (block->counted_under != stack) {
    block->counted_under = stack;
    block->count_row =
        row_for(&counts, counts.count < MostCounts ? stack : root_of(stack), block->site);
  }
  counts.rows[block->count_row].value += block->instructions;
}

static bool write_rows(FILE* file, const Row* rows, size_t count) {
  return count == 0 || fwrite(rows, sizeof *rows, count, file) == count;
}

bool write_counts(FILE* file) {
  const Row lengths = {sites.count, stacks.count, counts.count};
  is_counting = false;
  return write_rows(file, &lengths, 1) && write_rows(file, sites.rows, sites.count) &&
         write_rows(file, stacks.rows, stacks.count) && write_rows(file, counts.rows, counts.count);
}
