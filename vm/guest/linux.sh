# shellcheck shell=sh
# What session.sh needs to know about Linux.

# shellcheck disable=SC2034 # for measure.sh
time_options=-p

# mount_scratch DEVICE FOLDER; the host has formatted it.
mount_scratch() {
  mount -t ext4 "$1" "$2"
}

# Not by /proc/loadavg, which still counts the child that this shell has just waited for.
only_this_shell_runs() {
  for process in /proc/[0-9]*; do
    read -r state 2>/dev/null <"$process/stat" || continue
    case $state in
      "$$ "*) ;;
      *") R "*) return 1 ;;
    esac
  done
}

list_counters() {
  grep -h -E '^(ctxt|intr|processes|softirq) ' /proc/stat
  cat /proc/vmstat
  # A small kernel counts faults only by process: these are of this shell's children.
  read -r _ _ _ _ _ _ _ _ _ _ minor _ major _ </proc/$$/stat
  printf 'minor_faults %s\nmajor_faults %s\n' "$minor" "$major"
}

count_cpus() {
  grep -c ^processor /proc/cpuinfo
}

# Prints lines of "NAME VALUE".
describe_kernel() {
  printf '\ncpus ' && count_cpus
  printf '\nclock ' && cat /sys/devices/system/clocksource/clocksource0/current_clocksource
  printf '\ntainted ' && cat /proc/sys/kernel/tainted
  printf '\ntext ' && grep -m 1 ' _stext$' /proc/kallsyms
}
