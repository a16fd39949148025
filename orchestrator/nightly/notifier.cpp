#include "nightly/notifier.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>

#include "support/text.h"
#include "vm/host/process.h"

namespace culprit::nightly {
namespace {

constexpr auto notify_timeout = std::chrono::minutes(5);

std::string mail_subject(const std::vector<News>& news) {
  constexpr std::size_t longest = 200;
  const auto worst = std::ranges::max_element(news, {}, &News::bad);
  return fmt::format("culprit: {}{}", support::one_line(worst->text.substr(0, longest)),
                     news.size() > 1 ? fmt::format(" (and {} more)", news.size() - 1) : "");
}

}  // namespace

std::string text_of(const std::vector<News>& news) {
  std::string text;
  for (const News& piece : news) {
    text += piece.text + "\n";
  }
  return text;
}

void notify(const Journal& journal, const config::Settings& settings, const std::string& report) {
  const std::vector<News> news = journal.unheard_by(Audience::NotifyCommand);
  if (!news.empty() && !settings.notify.command.empty()) {
    vm::Command command = vm::shell(settings.notify.command);
    command.folder = settings.file.parent_path();
    command.env["CULPRIT_SUBJECT"] = mail_subject(news);
    const vm::Output output =
        vm::run(command, {.input = text_of(news) + (report.empty() ? "" : "\n" + report),
                          .timeout = notify_timeout});
    if (!output.exit.ok()) {
      constexpr std::size_t longest = 1000;
      spdlog::warn("warning: the [notify] command {}, and will be tried again next time. {}",
                   vm::describe(output.exit), support::one_line(output.err.substr(0, longest)));
      return;
    }
  }
  journal.mark_heard_by(Audience::NotifyCommand);
}

}  // namespace culprit::nightly
