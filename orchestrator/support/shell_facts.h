#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "model/result.h"
#include "vm/host/environment.h"

// What a script owes to the shell that culprit was started in.
namespace culprit::support {

/// Part of the name of each of these facts.
inline constexpr std::string_view shell_fact = "shell's ";

model::Facts facts_of_variables(const vm::Variables& variables);

enum class Programs { OutsideSystem, All };
/// The contents of the programs that PATH has for the words of `script`.
model::Facts facts_of_programs(const std::string& script, Programs which);

/// The contents of the scripts and programs that `script` starts by their paths, and that those
/// start. Relative paths count only with a `folder`; `known` are expanded, as are the shell's own.
model::Facts facts_of_started_files(const std::string& script, const std::filesystem::path& folder,
                                    const vm::Variables& known);

}  // namespace culprit::support
