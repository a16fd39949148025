#pragma once

#include <array>

#include "cli/command.h"

namespace culprit::cli {

// Each gives `command` its description and options, and is in NAME_command.cpp; `retry` is with
// `skip`.
Action define_init(CLI::App& command);
Action define_doctor(CLI::App& command);
Action define_run(CLI::App& command);
Action define_suspects(CLI::App& command);
Action define_status(CLI::App& command);
Action define_report(CLI::App& command);
Action define_searches(CLI::App& command);
Action define_verify(CLI::App& command);
Action define_explain(CLI::App& command);
Action define_narrow(CLI::App& command);
Action define_log(CLI::App& command);
Action define_shell(CLI::App& command);
Action define_skip(CLI::App& command);
Action define_retry(CLI::App& command);
Action define_compare(CLI::App& command);
Action define_check(CLI::App& command);
Action define_overview(CLI::App& command);
Action define_nightly(CLI::App& command);
Action define_ack(CLI::App& command);
Action define_gc(CLI::App& command);
Action define_demo(CLI::App& command);
Action define_completion(CLI::App& command);
Action define_manual(CLI::App& command);
Action define_worker(CLI::App& command);

struct NamedCommand {
  const char* name;
  Action (*define)(CLI::App& command);
};

/// In the order of --help.
inline constexpr std::array all_commands{
    NamedCommand{"init", define_init},         NamedCommand{"doctor", define_doctor},
    NamedCommand{"run", define_run},           NamedCommand{"suspects", define_suspects},
    NamedCommand{"status", define_status},     NamedCommand{"report", define_report},
    NamedCommand{"searches", define_searches}, NamedCommand{"verify", define_verify},
    NamedCommand{"explain", define_explain},   NamedCommand{"narrow", define_narrow},
    NamedCommand{"log", define_log},           NamedCommand{"shell", define_shell},
    NamedCommand{"skip", define_skip},         NamedCommand{"retry", define_retry},
    NamedCommand{"compare", define_compare},   NamedCommand{"check", define_check},
    NamedCommand{"nightly", define_nightly},   NamedCommand{"overview", define_overview},
    NamedCommand{"ack", define_ack},           NamedCommand{"gc", define_gc},
    NamedCommand{"demo", define_demo},         NamedCommand{"completion", define_completion},
    NamedCommand{"manual", define_manual},     NamedCommand{"worker", define_worker},
};

}  // namespace culprit::cli
