#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "model/function_cost.h"

namespace culprit::machine {

inline constexpr auto user_space_entry = "[user space]";
inline constexpr auto unknown_code_entry = "[modules and other kernel code]";
inline constexpr auto idle_entry = "[idle]";
inline constexpr auto kernel_entry = "[kernel]";
inline constexpr auto interrupt_entry = "[interrupts]";

struct Function {
  std::string name;
  std::string file;  ///< Its source, its module or its program; empty if unknown.
  bool in_kernel = false;

  auto operator<=>(const Function&) const = default;
};

/// Compilers name a function's clones and cold parts "f.isra.0" or "f.cold", unalike in each build.
std::string without_clone_suffix(const std::string& symbol);

/// A C++ function's name without what differs from version to version: template arguments,
/// parameters, the return type, and namespaces such as "v10".
std::string plain_name(const std::string& demangled);

/// Whether an artifact has an ELF file, whose functions a profile could name.
bool holds_a_program(const std::filesystem::path& artifact);

/// The instructions of one run. Its roots are user space, the kernel's work for that or for itself,
/// and interrupts.
struct CallTree {
  struct Call {
    std::optional<std::size_t> caller;  ///< An earlier call.
    std::size_t function = 0;
    std::uint64_t instructions = 0;  ///< Without those of what it calls.
  };
  std::vector<Function> functions;
  std::vector<Call> calls;

  /// `path` starts at a root. Equal calls are not joined.
  void add_stack(const std::vector<Function>& path, std::uint64_t instructions);
  /// By name. A recursive call counts once.
  model::FunctionCosts costs() const;
  /// Under that root, or under all.
  std::uint64_t total(std::string_view root = {}) const;
};

/// Samples by function. Names in square brackets, such as "[idle]", stand for no one function.
struct Profile {
  struct Entry {
    std::size_t samples = 0;
    std::string file;
  };
  std::map<std::string, Entry> functions;
  /// The same samples by their calls, outermost first and joined by ";". May be empty.
  std::map<std::string, std::size_t> stacks;
  std::string source;  ///< Of the samples, for a sentence: "by perf".
  std::string caveat;  ///< A sentence, if they need one.

  void add(const std::string& function, const std::string& file, std::size_t samples);
  std::size_t samples() const;
  /// Of `stacks`, or else of `functions`. Each sample counts as `weight` instructions.
  CallTree calls(double weight) const;
};

/// The later names of functions that were only renamed, by their earlier ones.
std::map<std::string, std::string> renames_between(const model::FunctionCosts& before,
                                                   const model::FunctionCosts& after);

}  // namespace culprit::machine
