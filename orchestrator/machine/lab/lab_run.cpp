#include "machine/lab/lab_run.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <random>

#include "machine/lab/lab_kernel.h"
#include "model/errors.h"
#include "vm/rig/rig_run.h"

namespace culprit::machine {
namespace {

constexpr int kernel_at_fault_status = 4;

LabAnswer await_other_boot(const LabLink& link, const LabLink::Order& order,
                           const std::string& boot, const std::function<void()>& meanwhile = {}) {
  return link.await(
      order, [&](const LabAnswer& answer) { return answer.ok() && answer.value("boot") != boot; },
      meanwhile);
}

class LabRun {
 public:
  LabRun(const config::Settings& settings, const vm::Rig& rig,
         const std::filesystem::path& artifact, const vm::Session& session)
      : settings_(settings),
        rig_(rig),
        session_(session),
        link_(settings, settings.machine.lab.hosts.front()),
        kernel_(artifact),
        run_(rig, session) {}

  vm::SessionResult perform() {
    vm::SessionResult result;
    try {
      auto failure = boot();
      // The kernel that was running may be the one at fault, in handing over or in shutting down.
      if (failure && may_blame_last_kernel_) {
        failure = boot_from_own_kernel();
      }
      result = failure ? *failure : measure();
    } catch (const model::HostError& trouble) {
      result = {.outcome = model::Outcome::HostFault, .reason = trouble.what()};
    }
    run_.finish();
    return result;
  }

 private:
  std::int64_t watchdog_seconds() const {
    return std::clamp<std::int64_t>(
        std::chrono::ceil<std::chrono::seconds>(settings_.machine.boot_timeout).count(), 8, 65535);
  }

  /// Whatever goes wrong ends in a reboot, and so in the machine's own kernel.
  std::string arguments() const {
    return fmt::format(
        "panic=5 oops=panic softlockup_panic=1 hung_task_panic=1 softdog.soft_active_on_boot=1 "
        "softdog.soft_margin={} "
        "rd.shell=0 rd.emergency=reboot systemd.mask=systemd-bless-boot.service {}",
        watchdog_seconds(), settings_.machine.kernel_args);
  }

  vm::SessionResult fault_of(const LabAnswer& answer) const {
    return {.outcome = model::Outcome::HostFault,
            .reason = link_.describe_failure(answer),
            .if_repeated = answer.output.exit.code == kernel_at_fault_status
                               ? std::optional(model::Outcome::Boot)
                               : std::nullopt};
  }

  LabAnswer give(const LabLink::Order& order, const std::string& input = {}) {
    run_.read_console();
    run_.begin_record(fmt::format("{} on {}", order.front(), link_.host()));
    LabAnswer answer = link_.give(order, input);
    run_.record(answer.output.err);
    return answer;
  }

  std::optional<vm::SessionResult> install(const LabAnswer& stock) {
    if (kernel_.is_installed(stock)) {
      return std::nullopt;
    }
    const std::filesystem::path file = session_.folders.scratch / "kernel.tar";
    kernel_.pack_missing(stock, file);
    const std::string archive = vm::read_file(file);
    const LabAnswer answer = give({"install", kernel_.release, kernel_.kernel, kernel_.modules,
                                   kernel_.initrd, std::to_string(archive.size() / 1024)},
                                  archive);
    run_.record(fmt::format("{} bytes were copied\n", archive.size()));
    return answer.ok() ? std::nullopt : std::optional(fault_of(answer));
  }

  std::optional<vm::SessionResult> boot() {
    const LabAnswer stock = link_.reach({"take", boot_method_of(settings_), kernel_.modules});
    const std::string method = stock.value("method");
    const std::string last = stock.value("running");
    may_blame_last_kernel_ = !stock.value("token").empty() && !stock.has("left-" + last);
    if (auto failure = install(stock)) {
      return failure;
    }
    std::random_device dice;
    token_ = fmt::format("{:08x}{:08x}", dice(), dice());
    const LabAnswer start = give({"boot", method, kernel_.release, kernel_.kernel, kernel_.modules,
                                  kernel_.initrd, token_, arguments()});
    if (start.value("restarting") != "yes") {
      return fault_of(start);
    }
    const LabAnswer arrival = await_other_boot(
        link_,
        {"arrive", stock.value("boot"), method, std::to_string(watchdog_seconds() / 4), last},
        stock.value("boot"), [&] { run_.read_console(); });
    boot_ = arrival.value("boot");
    if (arrival.value("token") == token_ && arrival.value("release") == kernel_.release) {
      return std::nullopt;
    }
    if (!arrival.value("token").empty() || !arrival.value("ignored").empty()) {
      throw model::HostError(
          link_.host() +
          " did not boot the kernel that it was asked to; try another machine.boot_method");
    }
    const std::string symptom = run_.last_symptom();
    return vm::SessionResult{
        .outcome = run_.panicked() ? model::Outcome::Panic : model::Outcome::Boot,
        .reason = fmt::format("the kernel did not come up, and {} fell back to its own{}{}",
                              link_.host(), symptom.empty() ? "" : ": ", symptom)};
  }

  std::optional<vm::SessionResult> boot_from_own_kernel() {
    if (const LabAnswer now = link_.reach({"where"}); !now.value("token").empty()) {
      link_.require({"reboot"});
      await_other_boot(link_, {"where"}, now.value("boot"));
    }
    return boot();
  }

  /// The token is checked again over the connection that carries the session.
  vm::SessionResult measure() {
    vm::SessionResult result =
        run_.run_session(link_.command({"run", token_, rig_.root, run_.session_line()}));
    if (result.came_to_an_end()) {
      if (result.kernel.has_oopsed) {
        return {.outcome = model::Outcome::Panic,
                .reason = "the kernel reported an oops during the run"};
      }
      return result;
    }
    const bool has_broken_off = result.outcome == model::Outcome::HostFault;
    const bool was_up = result.if_repeated == model::Outcome::Panic;
    const LabAnswer now = link_.await({"where"}, &LabAnswer::ok, [&] { run_.read_console(); });
    if (has_broken_off && was_up && now.value("boot") != boot_) {
      const std::string symptom = run_.last_symptom();
      result.outcome = model::Outcome::Panic;
      result.reason = fmt::format("the kernel died during the run, and {} fell back to its own{}{}",
                                  link_.host(), symptom.empty() ? "" : ": ", symptom);
    } else if (has_broken_off) {
      boost::replace_first(result.reason, "the rig's run hook", "ssh to " + link_.host());
    }
    result.if_repeated.reset();
    return result;
  }

  const config::Settings& settings_;
  const vm::Rig& rig_;
  const vm::Session& session_;
  LabLink link_;
  LabKernel kernel_;
  vm::RigRun run_;
  std::string token_;  ///< Only the kernel that is asked for gets it, on its command line.
  std::string boot_;
  bool may_blame_last_kernel_ = false;
};

}  // namespace

std::string boot_method_of(const config::Settings& settings) {
  return boost::replace_all_copy(settings.machine.lab.boot_method, "-", "_");
}

vm::SessionResult run_in_lab(const config::Settings& settings, const vm::Rig& rig,
                             const std::filesystem::path& artifact, const vm::Session& session) {
  return LabRun(settings, rig, artifact, session).perform();
}

void give_back_lab(const config::Settings& settings, const std::string& host) {
  const LabLink link(settings, host);
  LabAnswer answer = link.reach({"give_back"});
  if (answer.value("restarting") == "yes") {
    spdlog::info("rebooting {} into its own kernel", host);
    await_other_boot(link, {"where"}, answer.value("boot"));
    answer = link.reach({"give_back"});
  }
  if (answer.value("restarting") == "yes") {
    throw model::HostError(host + " has booted culprit's kernel again; look at its boot loader");
  }
  if (answer.value("cleaned") == "yes") {
    spdlog::info("{} is as it was", host);
  }
}

}  // namespace culprit::machine
