// The sections on where and how a search is carried out, none of which affects a measurement.

#include "config/sections.h"

namespace culprit::config {

Executor parse_executor(Table table) {
  Executor executor;
  table.read("kind", executor.kind,
             {{"local", ExecutorKind::Local}, {"slurm", ExecutorKind::Slurm}});
  if (const auto folder = table.get("shared_dir")) {
    executor.shared_dir = folder->path();
  }
  if (const auto folder = table.get("scratch_dir")) {
    executor.scratch_dir = folder->path();
  }
  table.read("partition", executor.partition);
  table.read("sbatch_args", executor.sbatch_args);
  table.refuse_unknown_keys();

  if (executor.kind == ExecutorKind::Slurm && executor.shared_dir.empty()) {
    table.refuse(R"(Slurm needs a folder that every node sees. Add shared_dir = "...".)");
  }
  if (!table.get("kind")) {
    table.refuse_any_of({"shared_dir", "scratch_dir", "partition", "sbatch_args"},
                        R"(this is a setting for Slurm. Add kind = "slurm", or remove it.)");
  }
  return executor;
}

Cache parse_cache(Table table) {
  Cache cache;
  if (const auto size = table.get("max_size")) {
    cache.max_size = size->size();
  }
  table.refuse_unknown_keys();
  return cache;
}

Notify parse_notify(Table table) {
  Notify notify;
  table.read("command", notify.command);
  table.refuse_unknown_keys();
  return notify;
}

Nightly parse_nightly(Table table) {
  Nightly nightly;
  table.read("alert_after", nightly.alert_after, 1, 3650);
  if (const auto file = table.get("html")) {
    nightly.html = file->path();
  }
  if (const auto file = table.get("junit")) {
    nightly.junit = file->path();
  }
  table.refuse_unknown_keys();
  return nightly;
}

}  // namespace culprit::config
