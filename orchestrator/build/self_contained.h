#pragma once

#include <filesystem>

namespace culprit::build {

/// Makes what a build left in `out` independent of the builder's folder around it, which the next
/// build changes. Hard links, symbolic links and the library paths of ELF files that lead there
/// get copies, and those that lead into `out` become relative. Other paths cannot be told from
/// harmless text: see CheckoutGuard.
void make_self_contained(const std::filesystem::path& out);

}  // namespace culprit::build
