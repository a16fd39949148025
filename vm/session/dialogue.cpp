#include "vm/session/dialogue.h"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "vm/session/console.h"

namespace culprit::vm {
namespace {

// How long the console must be silent before a line that has not ended counts. A prompt never ends
// its line, but a result that stalls in the middle of a number must not be taken for whole.
constexpr Dialogue::Time silence_after_prompt = std::chrono::milliseconds(200);
constexpr Dialogue::Time silence_after_result = std::chrono::seconds(3);

}  // namespace

Dialogue::Dialogue(const WorkloadSpec& workload, GuestClock clock)
    : clock_(std::move(clock)),
      ready_(workload.console.value().ready),
      until_(workload.console.value().until),
      failure_(workload.console.value().failure),
      panic_(workload.console.value().panic),
      has_command_(!workload.command.empty()) {
  if (!ready_.empty()) {
    steps_.push_back({Stage::Boot});
  }
  std::istringstream setup(workload.setup);
  for (std::string line; std::getline(setup >> std::ws, line);) {
    steps_.push_back({Stage::Setup, line});
  }
  for (unsigned done = 0; done < workload.warmups; ++done) {
    steps_.push_back({Stage::WarmUp, workload.command});
  }
  if (has_command_ || !until_.empty()) {
    steps_.push_back({Stage::Command, workload.command, until_.empty()});
  }
  begin_step();
}

void Dialogue::feed(std::string_view piece, Time now) {
  if (result_) {
    return;
  }
  const bool awaits_prompt = steps_[step_].awaits_prompt;
  if (piece.empty()) {
    const Time silence = awaits_prompt ? silence_after_prompt : silence_after_result;
    // A kernel that has panicked may never end its line.
    if ((matched_at_ || panic_.is_in(line_)) && now - last_text_ >= silence) {
      end_line();
    }
    return;
  }
  last_text_ = now;
  line_ += piece.substr(0, piece.find('\n'));
  if (!(awaits_prompt ? ready_ : until_).is_in(line_)) {
    matched_at_.reset();
  } else if (!matched_at_) {
    matched_at_ = clock_();
  }
  if (piece.ends_with('\n') || line_.size() >= longest_console_line) {
    end_line();
  }
}

void Dialogue::end_line() {
  const Step& step = steps_[step_];
  const std::string line = std::exchange(line_, {});
  const std::optional<double> matched_at = std::exchange(matched_at_, std::nullopt);
  if (line.empty() || (awaits_echo_ && line.ends_with(step.typed))) {
    awaits_echo_ &= line.empty();
    return;
  }
  if (step.stage == Stage::Command || !has_command_) {
    output_.append(line + "\n");
  }
  if (panic_.is_in(line)) {
    result_ = {
        .outcome = Outcome::Panic,
        .reason = fmt::format("the kernel panicked during {}: {}", describe(step.stage), line),
        .out = output_.text()};
  } else if (failure_.is_in(line)) {
    result_ = {.outcome = step.stage == Stage::Boot ? Outcome::Boot : Outcome::Workload,
               .reason = fmt::format("{} failed: {}", describe(step.stage), line),
               .out = output_.text()};
  } else if (matched_at) {
    end_step(*matched_at);
  }
}

void Dialogue::end_step(double ended_at) {
  const Stage stage = steps_[step_].stage;
  ready_at_ = stage == Stage::Boot ? ended_at : ready_at_;
  if (++step_ == steps_.size()) {
    result_ = {.out = output_.text(),
               .err = stage == Stage::Command ? interval_line("real", ended_at - began_at_) : ""};
    return;
  }
  began_at_ = steps_[step_].typed.empty() ? ended_at : clock_();
  begin_step();
}

void Dialogue::begin_step() {
  const Step& step = steps_[step_];
  awaits_echo_ = !step.typed.empty();
  news_.stages.push_back(step.stage);
  news_.keys += awaits_echo_ ? step.typed + "\r" : "";
}

Dialogue::News Dialogue::take_news() { return std::exchange(news_, {}); }

}  // namespace culprit::vm
