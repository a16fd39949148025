#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <map>
#include <string>
#include <vector>

#include "../machine/machine_fixture.h"
#include "config/metric_reader.h"
#include "config/settings.h"

namespace culprit::workloads {

/// A port that nothing listens on, so that tests of iperf3 can run side by side.
inline std::string unused_port() {
  const vm::Descriptor probe(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (::bind(probe.number(), generic, size) != 0 ||
      ::getsockname(probe.number(), generic, &size) != 0) {
    vm::throw_errno("find a free port");
  }
  return std::to_string(ntohs(address.sin_port));
}

/// Runs presets for real, on the host unless a test sets another machine.
class PresetFixture : public machine::MachineFixture {
 protected:
  PresetFixture() { machine.kind = config::MachineKind::Host; }

  /// `keys` are those of [workload].
  void choose(const std::string& keys) {
    workload = config::parse("[workload]\n" + keys, settings.file).workloads.at(0);
  }

  std::string outcome() { return culprit::machine::outcome_of(run()); }

  /// One run, which must complete and give every metric.
  std::map<std::string, double> figures() {
    result = run();
    std::map<std::string, double> by_name;
    if (culprit::machine::outcome_of(result) != "completed") {
      ADD_FAILURE() << workload.name << ": " << culprit::machine::outcome_of(result);
      return by_name;
    }
    const auto readings = config::MetricReader(workload).read(result.out, result.err,
                                                              culprit::machine::times_of(result));
    for (std::size_t i = 0; i < readings.size(); ++i) {
      EXPECT_TRUE(readings[i].has_value()) << readings[i].message;
      by_name[workload.metrics[i].judged.name] = readings[i].value;
    }
    return by_name;
  }

  model::RunResult result;
};

}  // namespace culprit::workloads
