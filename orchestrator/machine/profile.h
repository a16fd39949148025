#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace culprit::machine {

inline constexpr auto user_space_entry = "[user space]";
inline constexpr auto unknown_code_entry = "[modules and other kernel code]";
inline constexpr auto idle_entry = "[idle]";

/// Samples by function. Names in square brackets, such as "[idle]", stand for no one function.
struct Profile {
  struct Entry {
    std::size_t samples = 0;
    std::string file;
  };
  std::map<std::string, Entry> functions;
  std::string source;  ///< Of the samples, for a sentence: "by perf".
  std::string caveat;  ///< A sentence, if they need one.

  void add(const std::string& function, const std::string& file, std::size_t samples);
  std::size_t samples() const;
};

}  // namespace culprit::machine
