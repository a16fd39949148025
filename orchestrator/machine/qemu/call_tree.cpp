#include "machine/qemu/call_tree.h"

#include <map>
#include <utility>

#include "vm/plugin/counts_file.h"

namespace culprit::machine {

CallTree call_tree_of(const vm::SessionResult& result, const Symbols& kernel,
                      const ProgramSymbols& programs) {
  const vm::BlockCounts& blocks = result.blocks;
  CallTree tree;
  std::map<Function, std::size_t> functions;
  const auto number_of = [&](const Function& function) {
    const auto [entry, is_new] = functions.try_emplace(function, functions.size());
    if (is_new) {
      tree.functions.push_back(function);
    }
    return entry->second;
  };
  std::vector<std::optional<std::size_t>> by_site(blocks.sites.size());
  const auto function_at = [&](std::size_t index) {
    const vm::BlockCounts::Site& site = blocks.sites[index];
    if (!by_site[index]) {
      by_site[index] = number_of(
          site.page == 0
              ? kernel.function_at(site.address, result.kernel.text_address)
              : programs.function_at(site.page, site.address).value_or(Function{user_space_entry}));
    }
    return *by_site[index];
  };
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> calls;
  const auto call_of = [&](std::size_t caller, std::size_t function) {
    if (tree.calls[caller].function == function) {
      return caller;
    }
    const auto [entry, is_new] = calls.try_emplace({caller, function}, tree.calls.size());
    if (is_new) {
      tree.calls.push_back({caller, function});
    }
    return entry->second;
  };

  std::vector<std::size_t> by_stack;
  for (const char* root : {user_space_entry, kernel_entry, interrupt_entry}) {
    by_stack.push_back(tree.calls.size());
    tree.calls.push_back({std::nullopt, number_of({root})});
  }
  for (std::size_t stack = Roots; stack < blocks.stacks.size(); ++stack) {
    by_stack.push_back(
        call_of(by_stack[blocks.stacks[stack].caller], function_at(blocks.stacks[stack].site)));
  }
  for (const vm::BlockCounts::Count& count : blocks.counts) {
    const std::size_t call = call_of(by_stack[count.stack], function_at(count.site));
    tree.calls[call].instructions += count.instructions;
  }
  return tree;
}

}  // namespace culprit::machine
