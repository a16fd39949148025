#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/settings.h"
#include "vm/host/process.h"

namespace culprit::machine {

/// What vm/guest/lab.sh said to an order.
struct LabAnswer {
  vm::Output output;

  bool ok() const { return output.exit.ok(); }
  /// Of the line NAME=VALUE; empty if there is none.
  std::string value(const std::string& name) const;
  /// For an answer to "take": whether culprit's folder there has such a file.
  bool has(const std::string& file) const {
    return (" " + value("has") + " ").find(" " + file + " ") != std::string::npos;
  }
};

/// Gives orders to one lab machine, through the system's ssh.
class LabLink {
 public:
  static constexpr std::chrono::seconds longest_connect{15};
  using Order = std::vector<std::string>;
  using Wanted = std::function<bool(const LabAnswer&)>;

  LabLink(const config::Settings& settings, std::string host)
      : settings_(settings), host_(std::move(host)) {}

  const std::string& host() const { return host_; }
  vm::Command command(const Order& order, std::chrono::seconds to_connect = longest_connect) const;

  /// Throws vm::SetupError if the settings do not suit the machine.
  LabAnswer give(const Order& order, const std::string& input = {},
                 std::chrono::seconds to_connect = longest_connect) const;
  /// Throws model::HostError for any other failure.
  LabAnswer require(const Order& order) const;
  /// Gives the order until its answer is wanted, for as long as a hung kernel's watchdog and
  /// another boot may take. Then it cycles the power and does so again. Throws model::HostError if
  /// all fails.
  LabAnswer await(const Order& order, const Wanted& wanted,
                  const std::function<void()>& meanwhile = {}) const;
  /// Waits only until the machine answers. Throws vm::SetupError if ssh itself is refused.
  LabAnswer reach(const Order& order) const;

  std::string describe_failure(const LabAnswer& answer) const;

 private:
  void cycle_power() const;

  const config::Settings& settings_;
  std::string host_;
  mutable std::chrono::seconds quickest_answer_ = longest_connect;
};

}  // namespace culprit::machine
