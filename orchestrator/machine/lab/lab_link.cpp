#include "machine/lab/lab_link.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <thread>
#include <utility>

#include "model/errors.h"
#include "support/text.h"
#include "vm/host/files.h"
#include "vm/host/host_state.h"
#include "vm/session/embedded.h"
#include "vm/session/session.h"

namespace culprit::machine {
namespace {

constexpr int lab_refusal_status = 78;
constexpr int ssh_failure_status = 255;

}  // namespace

std::string LabAnswer::value(const std::string& name) const {
  std::string found;
  RE2::PartialMatch(output.out, RE2("(?m)^" + name + "=(.*)$", RE2::Latin1), &found);
  return support::one_line(found);
}

vm::Command LabLink::command(const Order& order, std::chrono::seconds to_connect) const {
  std::string line =
      fmt::format("sh -ec {} culprit {} {}",
                  vm::shell_quote(fmt::format("{}{}", vm::guest_sources().at("guest/lab_boot.sh"),
                                              vm::guest_sources().at("guest/lab.sh"))),
                  vm::shell_quote(vm::host_name()),
                  boost::trim_copy(vm::read_file("/proc/sys/kernel/random/boot_id")));
  for (const std::string& word : order) {
    line += " " + vm::shell_quote(word);
  }
  // A shared connection would outlive the boot that it belongs to.
  vm::Command ssh{.arguments = {"ssh", "-T", "-oBatchMode=yes", "-oControlPath=none",
                                fmt::format("-oConnectTimeout={}", to_connect.count()),
                                "-oServerAliveInterval=10", "-oServerAliveCountMax=12"}};
  if (const std::filesystem::path& file = settings_.machine.lab.ssh_config; !file.empty()) {
    ssh.arguments.insert(ssh.arguments.end(), {"-F", file});
  }
  ssh.arguments.insert(ssh.arguments.end(),
                       {"--", host_, R"sh(exec $([ "$(id -u)" = 0 ] || echo sudo -n) )sh" + line});
  return ssh;
}

std::string LabLink::describe_failure(const LabAnswer& answer) const {
  const std::string words = vm::last_words(answer.output.err);
  return support::printable(
      words.empty() ? fmt::format("ssh to {} {}", host_, vm::describe(answer.output.exit))
                    : host_ + words);
}

LabAnswer LabLink::give(const Order& order, const std::string& input,
                        std::chrono::seconds to_connect) const {
  // Making an initramfs can take minutes.
  const std::chrono::milliseconds patience =
      order.front() == "install" ? std::chrono::hours(1)
                                 : settings_.machine.boot_timeout + std::chrono::minutes(3);
  const auto start = std::chrono::steady_clock::now();
  LabAnswer answer{vm::run(command(order, to_connect), {.input = input, .timeout = patience})};
  if (answer.ok()) {
    quickest_answer_ =
        std::min(quickest_answer_,
                 std::chrono::ceil<std::chrono::seconds>(std::chrono::steady_clock::now() - start));
  }
  if (answer.output.exit.code == lab_refusal_status) {
    throw vm::SetupError(describe_failure(answer));
  }
  return answer;
}

LabAnswer LabLink::require(const Order& order) const {
  LabAnswer answer = give(order);
  const bool cut_by_restart =
      answer.output.exit.code == ssh_failure_status && answer.value("restarting") == "yes";
  if (!answer.ok() && !cut_by_restart) {
    throw model::HostError(describe_failure(answer));
  }
  return answer;
}

void LabLink::cycle_power() const {
  spdlog::info("{} does not answer; cycling its power", host_);
  vm::Command hook = vm::strict_shell(settings_.machine.rig.power_cycle);
  hook.folder = settings_.file.parent_path();
  hook.env["CULPRIT_HOST"] = host_;
  const vm::Output output = vm::run(hook, {.timeout = settings_.machine.boot_timeout});
  if (!output.exit.ok()) {
    throw model::HostError(support::printable(fmt::format(
        "the power_cycle hook {}{}", vm::describe(output.exit), vm::last_words(output.err))));
  }
}

LabAnswer LabLink::await(const Order& order, const Wanted& wanted,
                         const std::function<void()>& meanwhile) const {
  const auto patience = 3 * settings_.machine.boot_timeout;
  bool may_cycle = !settings_.machine.rig.power_cycle.empty();
  const auto start = std::chrono::steady_clock::now();
  for (auto deadline = start + patience;;) {
    // TCP asks a machine that is down ever more seldom, so short tries notice sooner that it is up.
    // They grow longer, in case it is only slow.
    const auto now = std::chrono::steady_clock::now();
    const auto to_connect =
        quickest_answer_ + std::chrono::ceil<std::chrono::seconds>((now - start) / 30);
    LabAnswer answer = give(order, {}, std::min(to_connect, longest_connect));
    if (meanwhile) {
      meanwhile();
    }
    if (wanted(answer)) {
      return answer;
    }
    if (std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_until(now + std::chrono::seconds(1));
    } else if (!answer.ok() && std::exchange(may_cycle, false)) {
      cycle_power();
      deadline = std::chrono::steady_clock::now() + patience;
    } else {
      throw model::HostError(answer.ok() ? host_ + " did not reboot"
                                         : "no answer came from " + describe_failure(answer));
    }
  }
}

LabAnswer LabLink::reach(const Order& order) const {
  static const RE2 refusal(
      "Host key verification failed|Permission denied|Could not resolve|Bad configuration|sudo",
      RE2::Latin1);
  static const RE2 on_its_way("it is shutting down", RE2::Latin1);
  bool has_said = false;
  const LabAnswer answer = await(order, [&](const LabAnswer& each) {
    if (!each.ok() && RE2::PartialMatch(each.output.err, refusal)) {
      throw vm::SetupError(describe_failure(each) + "\n`ssh " + host_ +
                           "` must work without a question, for root or for a user who may use "
                           "sudo without a password");
    }
    const bool is_away = each.output.exit.code == ssh_failure_status ||
                         each.output.exit.timed_out ||
                         RE2::PartialMatch(each.output.err, on_its_way);
    if (is_away && !std::exchange(has_said, true)) {
      spdlog::info("waiting for {}", support::one_line(describe_failure(each)));
    }
    return !is_away;
  });
  if (!answer.ok() && answer.value("restarting") != "yes") {
    throw model::HostError(describe_failure(answer));
  }
  return answer;
}

}  // namespace culprit::machine
