# shellcheck shell=sh
# What session.sh needs to know about NetBSD and FreeBSD.

# shellcheck disable=SC2034 # for measure.sh
time_options=-lp
env time -lp true 2>/dev/null || time_options=-p

# mount_scratch DEVICE FOLDER
mount_scratch() {
  case $(uname -s) in
    NetBSD) newfs -I -O 2 "$1" && mount -t ffs "/dev/${1#/dev/r}" "$2" ;;
    *) newfs -U "$1" && mount "$1" "$2" ;;
  esac
}

# The kernel's own processes have no parent. Work after a boot, such as indexing the manual, often
# waits for the disk (D) and not for a CPU (R, O).
only_this_shell_runs() {
  ps -ax -o pid= -o ppid= -o state= >"${root:?}/processes" 2>/dev/null
  while read -r process parent state; do
    case "$process $parent $state" in
      "$$ "* | *" $$ "* | *" 0 "*) ;;
      *" "[ROD]*) return 1 ;;
    esac
  done <"$root/processes"
}

list_counters() {
  vmstat -s
}

count_cpus() {
  sysctl -n hw.ncpu
}

# Prints lines of "NAME VALUE".
describe_kernel() {
  printf '\ncpus ' && count_cpus
  printf '\nclock ' && sysctl -n kern.timecounter.hardware
}
