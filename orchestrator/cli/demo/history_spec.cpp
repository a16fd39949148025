#include "cli/demo/history_spec.h"

namespace culprit::cli::demo {
namespace {

constexpr Slowdown inode_list{
    .function = "check_inode_list",
    .sites = {{{"fs/open.c", "int vfs_open("}}},
    .arguments = "path->dentry->d_sb",
    .subject = "vfs: check the list of inodes on open",
    .body =
        "An inode on the wrong list shows only at unmount, long after the harm\nis done. "
        "Look for one whenever a file is opened."};

constexpr Slowdown shadow_tables{
    .function = "sync_shadow_pgd",
    .sites = {{{"mm/memory.c", "vm_fault_t handle_mm_fault("}}},
    .arguments = "vma->vm_mm",
    .subject = "mm: keep a shadow of the top-level page table",
    .body =
        "Separate address spaces for user and kernel will need a second copy.\nRefresh it on "
        "each fault."};

constexpr Slowdown branch_history{
    .function = "flush_branch_history",
    .sites = {{{"kernel/entry/common.c", "static void syscall_exit_to_user_mode_prepare("},
               {"arch/x86/entry/syscall_64.c", "static __always_inline bool do_syscall_x64("}}},
    .arguments = "",
    .subject = "entry: flush the branch history after each system call",
    .body =
        "User space could learn which branches the kernel took. Overwrite the\npredictor's "
        "history before returning."};

constexpr Slowdown text_digest{
    .function = "measure_kernel_text",
    .sites = {{{"fs/exec.c", "static int bprm_execve("}}},
    .arguments = "",
    .subject = "exec: measure the kernel's text before each program starts",
    .body = "A digest taken at boot says nothing about later tampering."};

constexpr Slowdown page_wipe{
    .function = "wipe_new_page",
    .sites = {{{"mm/page_alloc.c", "inline void post_alloc_hook("}}},
    .arguments = "page",
    .subject = "mm/page_alloc: wipe pages as they are handed out",
    .body = "A caller that forgets to clear a page leaks its last owner's data."};

constexpr Slowdown slab_debugging{
    .function = "checksum_freed_object",
    .sites = {{{"mm/slub.c", "void kmem_cache_free("}}},
    .arguments = "s, x",
    .subject = "mm/slub: checksum objects as they are freed",
    .body = "This should help to find a use after free that is hard to reproduce."};

}  // namespace

// The loops' lengths were fitted to Debian 12's kernel and the workload of files/culprit.toml. The
// short history's are called as often on any kernel: the workload decides that.
HistorySpec short_history() {
  return {.commits = 100,
          .compiled_percent = 25,
          .planted = {{.slowdown = page_wipe, .steps = 525, .position = 17},
                      {.slowdown = text_digest, .steps = 22000, .position = 41, .undone_at = 83},
                      {.slowdown = branch_history, .steps = 1300, .position = 68}},
          .breakages = {{.first = 49, .last = 51}}};
}

HistorySpec full_history() {
  return {
      .commits = 2000,
      .compiled_percent = 12,
      .planted = {{.slowdown = inode_list, .steps = 2530, .position = 371},
                  {.slowdown = shadow_tables, .steps = 125, .position = 958},
                  {.slowdown = branch_history, .steps = 1720, .position = 1013},
                  {.slowdown = text_digest, .steps = 15000, .position = 1442},
                  {.slowdown = page_wipe, .steps = 535, .position = 1609},
                  {.slowdown = slab_debugging, .steps = 40, .position = 1614, .undone_at = 1846}},
      .breakages = {{.first = 498, .last = 503}, {.first = 1439, .last = 1445}}};
}

std::vector<ExpectedStep> expected_steps(const HistorySpec& spec) {
  std::vector<ExpectedStep> steps;
  const auto add = [&](const Planted& planted, std::size_t position, bool regression) {
    ExpectedStep step{.before = position - 1,
                      .after = position,
                      .regression = regression,
                      .function = planted.slowdown.function};
    for (const Breakage& breakage : spec.breakages) {
      if (breakage.first <= position && position <= breakage.last + 1) {
        step.before = breakage.first - 1;
        step.after = breakage.last + 1;
      }
    }
    steps.push_back(step);
  };
  for (const Planted& planted : spec.planted) {
    add(planted, planted.position, true);
    if (planted.undone_at) {
      add(planted, *planted.undone_at, false);
    }
  }
  return steps;
}

}  // namespace culprit::cli::demo
