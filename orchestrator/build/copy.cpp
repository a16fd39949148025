#include "build/copy.h"

#include <fmt/format.h>

#include "model/errors.h"
#include "vm/host/process.h"

namespace culprit::build {

void copy_sparsely(const std::filesystem::path& from, const std::filesystem::path& to) {
  const vm::Output output = vm::run({.arguments = {"cp", "-RH", "--preserve=mode", "--reflink=auto",
                                                   "--sparse=always", "-T", "--", from, to}});
  if (!output.exit.ok()) {
    throw model::HostError(
        fmt::format("cannot copy {} into the cache: {}", from.string(), output.err));
  }
}

}  // namespace culprit::build
