// The sections on where and how a search is carried out, none of which affects a measurement.

#include "config/sections.h"

namespace culprit::config {

Executor parse_executor(Table table) {
  Executor executor;
  table.read("kind", executor.kind,
             {{"local", ExecutorKind::Local}, {"slurm", ExecutorKind::Slurm}});
  table.read("shared_dir", executor.shared_dir, &Value::path);
  table.read("scratch_dir", executor.scratch_dir, &Value::path);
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
  table.read("max_size", cache.max_size, &Value::size);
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
  table.read("html", nightly.html, &Value::path);
  table.read("junit", nightly.junit, &Value::path);
  table.refuse_unknown_keys();
  return nightly;
}

}  // namespace culprit::config
