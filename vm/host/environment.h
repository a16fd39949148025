#pragma once

#include <map>
#include <string>
#include <string_view>

// What builds and workloads get of the environment that culprit was started in.
namespace culprit::vm {

using Variables = std::map<std::string, std::string>;

/// Whether it only says who the user is, or how to reach programs, caches and the network.
bool is_always_inherited(std::string_view name);

/// The other exported variables that `script` names, as in $NAME or ${NAME:-1}.
Variables variables_named_in(const std::string& script);

/// A script that names what make and its kin read unasked.
inline constexpr auto compiler_variables = "$CC $CXX $CFLAGS $CXXFLAGS $CPPFLAGS $LDFLAGS";

/// As lines of shell, each after `prefix`.
std::string assignments(const Variables& variables, std::string_view prefix = {});

}  // namespace culprit::vm
