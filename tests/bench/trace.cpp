#include "bench/trace.h"

#include <fmt/format.h>

#include "bench/driver.h"

namespace culprit::bench {
namespace {

void print_span(std::string_view kind, const model::Span& span) {
  fmt::print("{} {}..{}: {:+.1f}\n", kind, number_of(span.before), number_of(span.after),
             100 * span.difference.change.value_or(0));
}

}  // namespace

model::Report trace_search(World& world) {
  Driver driver(world);
  driver.tamper = [](const search::Subject& subject, model::Observation& run) {
    fmt::print(" {}={}", number_of(subject.commit),
               run.failure ? "fails"
                           : fmt::format("{:.1f}", 100 * std::log(*run.values[0] / first_value)));
  };
  search::Answer answer = driver.plan();
  for (; !answer.tasks.empty(); answer = driver.plan()) {
    const search::Task& task = answer.tasks.front();
    if (const std::size_t commit = number_of(task.subjects.front().commit);
        task.kind != search::Task::Kind::Run) {
      fmt::print("\nbuild {} (truly {:.1f}):", commit, 100 * world.level(commit));
    }
    driver.carry_out(task);
    fmt::print(";");
  }
  fmt::print("\n");
  for (const std::size_t step : world.steps()) {
    const auto [before, after] = world.tightest(step);
    fmt::print("truth {}..{}: {:+.1f}\n", before, after,
               100 * std::expm1(world.level(after) - world.level(before)));
  }
  for (const model::Step& step : answer.report.steps) {
    print_span("step", step.span);
  }
  for (const model::Step& step : answer.report.minor_steps) {
    print_span("minor step", step.span);
  }
  for (const model::Undecided& open : answer.report.undecided) {
    print_span("undecided", open.span);
  }
  return answer.report;
}

}  // namespace culprit::bench
