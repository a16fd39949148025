#include "control/dispatcher.h"

#include <algorithm>

#include "model/errors.h"

namespace culprit::run {
namespace {

std::size_t free_builder(const std::vector<Probe>& busy) {
  std::size_t builder = 0;
  while (std::ranges::any_of(busy, [&](const Probe& probe) {
    return probe.order.kind != Order::Kind::Run && probe.builder == builder;
  })) {
    ++builder;
  }
  return builder;
}

Briefing briefing_for(Lab& lab, const Probe& probe) {
  Briefing briefing{.probe = probe,
                    .config_file = lab.settings().file,
                    .config_text = lab.settings().text,
                    .work_folder = lab.folders().work};
  for (const Target& target : probe.order.targets) {
    const config::Settings& settings = lab.settings_of(target.variant);
    briefing.accelerators.push_back(settings.machine.accel);
    if (probe.order.kind != Order::Kind::Run) {
      briefing.repository = std::filesystem::absolute(lab.repository().location());
      briefing.cherry_pick = config::with_ranges(settings.build.value(), target.ranges).cherry_pick;
    }
  }
  return briefing;
}

}  // namespace

Order first_step_of(Lab& lab, Order order) {
  if (order.kind == Order::Kind::Run) {
    const auto missing = std::ranges::find_if(order.targets, [&](const Target& target) {
      const BuildStatus build = lab.build_of(target);
      return build.artifact.empty() || !lab.cache().find(build.artifact);
    });
    if (missing == order.targets.end()) {
      return order;
    }
    if (!missing->commit) {
      throw model::HostError("a ready-made image has left the cache; run the command again");
    }
    order = {Order::Kind::Build, {*missing}};
  }
  if (lab.build_of(order.targets.front()).needs_clean) {
    order.kind = Order::Kind::CleanBuild;
  }
  return order;
}

std::optional<Order> control_for(Lab& lab, const Order& suspect) {
  const Target& failing = suspect.targets.front();
  for (const std::string& commit : lab.ledger().commits_of(lab.catalog().recipe_of(failing))) {
    Target other = failing;
    other.commit = model::CommitId::from_hex(commit);
    const BuildStatus build = lab.build_of(other);
    if (other == failing || build.state != model::BuildState::Built) {
      continue;
    }
    if (suspect.kind != Order::Kind::Run) {
      return Order{Order::Kind::CleanBuild, {other}};
    }
    const auto runs = lab.runs_of(other, suspect.workload);
    if (!runs.empty() && !runs.back()->failure && lab.cache().find(build.artifact)) {
      return Order{Order::Kind::Run, {other}, suspect.workload};
    }
  }
  return std::nullopt;
}

Probe prepare_probe(Lab& lab, const Order& order, const std::vector<Probe>& busy) {
  Probe probe{.order = order};
  for (const Target& target : order.targets) {
    if (order.kind == Order::Kind::Run) {
      probe.keys.push_back(lab.catalog().series_of(target, order.workload));
      probe.artifacts.push_back(lab.build_of(target).artifact);
    } else {
      probe.keys.push_back(lab.catalog().recipe_of(target));
      probe.builder = free_builder(busy);
    }
  }
  probe.id = lab.store().add_probe(lab.search(), probe_to_json(probe));
  // A database that was deleted or restored gives out ids again; old results must not pass for new.
  vm::remove_tree(lab.folders().probe(probe.id));
  write_briefing(lab.folders().probe(probe.id), briefing_for(lab, probe));
  return probe;
}

}  // namespace culprit::run
