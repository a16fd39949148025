#include "narrow/layouts.h"

#include <fmt/format.h>

#include <array>

#include "build/inputs.h"
#include "config/mixed_variant.h"
#include "narrow/change.h"
#include "support/digest.h"
#include "vm/host/files.h"
#include "vm/host/process.h"

namespace culprit::narrow {
namespace {

struct Layout {
  std::string_view name;
  unsigned padding = 0;  ///< Bytes before the code of each source file.
  std::string_view options;
  std::string_view options_of_programs;  ///< A kernel's linker script sets its own order.
};

// The paddings reach each quarter of a cache line, and other parts of a page.
constexpr auto layouts = std::to_array<Layout>({
    {"functions aligned to 64 bytes", 64, "-falign-functions=64"},
    {"16 bytes of padding", 16},
    {"1,056 bytes of padding", 1056},
    {"2,096 bytes of padding", 2096},
    {"loops aligned, functions reordered", 3088, "-falign-loops=32 -fno-reorder-functions",
     "-ffunction-sections -Wl,--sort-section=name"},
});

std::string padding_header(unsigned bytes) {
  return fmt::format(
      "#if !defined(__ASSEMBLER__) && !defined(CULPRIT_PADDING)\n#define CULPRIT_PADDING\n"
      "__asm__(\".pushsection .text\\n.skip {}, 0x90\\n.popsection\");\n#endif\n",
      bytes);
}

/// A folder of scripts that stand in for the usual compilers, since a command need not heed CFLAGS.
std::filesystem::path compilers_with(const state::State& state, const std::string& options) {
  const std::filesystem::path folder =
      std::filesystem::absolute(state.folders().work / "parts" / support::digest_of_bytes(options));
  for (const char* name : {"cc", "c++", "gcc", "g++", "clang", "clang++"}) {
    if (const auto compiler = vm::find_program(name)) {
      // What is only preprocessed need not be C.
      vm::write_file(folder / name,
                     fmt::format("#!/bin/sh\ncase \" $* \" in *' -E '*) exec {0} \"$@\" ;; esac\n"
                                 "exec {0} \"$@\" {1}\n",
                                 vm::shell_quote(*compiler), options),
                     0777);
    }
  }
  return folder;
}

/// The step's variant, but for the layout.
std::string variant_with(state::Session& session, const std::string& variant,
                         const Layout& layout) {
  const config::Build& build = session.project.settings_of(variant).build.value();
  const std::string options =
      fmt::format("-include {} {}",
                  vm::shell_quote(keep_file(session.state, padding_header(layout.padding), ".h")),
                  layout.options);
  config::Mixture mixture;
  if (build.system) {
    const char* of_bsd = build.system == vm::Os::NetBsd ? "CPUFLAGS" : "CONF_CFLAGS";
    const std::string name = build.system == vm::Os::Linux ? "KCFLAGS" : of_bsd;
    mixture.texts[{"build", "make_variables", name}] =
        build::variable_of(build, name) + " " + options;
  } else {
    const std::string all = fmt::format("{} {}", options, layout.options_of_programs);
    const char* path = std::getenv("PATH");
    mixture.texts[{"build", "env", "PATH"}] =
        fmt::format("{}:{}", compilers_with(session.state, all).string(),
                    build::variable_of(build, "PATH", path == nullptr ? "/usr/bin:/bin" : path));
    if (!build.compiler.empty()) {
      mixture.texts[{"build", "compiler"}] = build.compiler + " " + all;
    }
  }
  return keep_file(
      session.state,
      config::mixed_variant_text({session.project.settings(), variant, variant}, mixture), ".toml");
}

model::Share share_in(Meter& meter, const bisect::MeasuredStep& step, const Layout& layout) {
  state::Session& session = meter.session();
  const std::string variant = variant_with(session, step.variant, layout);
  const state::Target after = session.project.target_at(step.span.after, variant);
  meter.build(after);
  if (proof::are_alike(session, meter.step().trial, after)) {
    return {.problem =
                "it gives the very same build, as nothing is compiled with cc, gcc or clang"};
  }
  return meter.sure_share(session.project.target_at(step.span.before, variant), after,
                          {.level = model::LayoutCheck::least_shown, .slack = 0.25});
}

}  // namespace

model::LayoutCheck check_layouts(const control::Budget& budget, const bisect::MeasuredStep& step) {
  state::Session& session = budget.session();
  Meter meter(budget, pairing_of(session, step));
  model::LayoutCheck check;
  try {
    model::Narrowing whole;
    meter.examine(whole, [&] {
      check.trials.clear();
      for (const Layout& layout : layouts) {
        check.trials.push_back({std::string(layout.name), share_in(meter, step, layout)});
        log_share(check.trials.back().layout, check.trials.back().share);
      }
    });
    check.problem = whole.problem;
    check.finished = true;
  } catch (const control::OutOfBudget&) {
    check.finished = false;
  }
  bisect::store_layout_check(session.state.store(), step, check);
  return check;
}

}  // namespace culprit::narrow
