#!/bin/sh
# Runs one session on a guest or a rig, in POSIX sh with the base tools of Linux and the BSDs.
#
# usage: session.sh [DISK]
# Progress goes to standard output as markers. The results follow there as a tar archive, or are
# written to DISK if one is given, because standard output is then the kernel's console.
#
# shellcheck disable=SC2317 # functions that only `step` calls
root=${0%/*}
results_disk=${1:-}
results=$root/results
export LC_ALL=C

# The defaults of what the session's settings say.
purpose=measure output_limit=0 helpers_run_on='' loopback='' scratch_disk='' files_disk=''
address='' is_rig='' symbols='' system_root='' precompiled=''
# shellcheck source=/dev/null
. "$root/settings"
# shellcheck source=vm/guest/devices.sh
. "$root/devices.sh"
# shellcheck source=vm/guest/linux.sh
. "$root/system.sh"
# shellcheck source=vm/guest/processes.sh
. "$root/processes.sh"
# shellcheck source=vm/guest/measure.sh
. "$root/measure.sh"

# The workload whose turn it is, its folder, and the results that earlier samples have left.
place=0 own=$root kept=''

markers=0
mark() {
  markers=$((markers + 1))
  marker="@culprit:$markers:$1:${2:-0}@"
  if [ -z "$results_disk" ]; then
    printf %s "$marker"
  else
    # A kernel message can split one copy, but hardly all three.
    printf '%s%s%s\r\033[K' "$marker" "$marker" "$marker"
  fi
}

# to_file FILE COMMAND...: has the command write to a pipe. Busybox would copy from file to file by
# sendfile, which Linux 2.6.33 and 2.6.34 write at the wrong offset.
to_file() {
  target=$1
  shift
  { "$@" || : >"$target.failed"; } | dd of="$target" bs=64k 2>/dev/null && [ ! -e "$target.failed" ]
}

# Through a pipe, for the same reason.
unpack_into() {
  dd if="$2" bs=64k 2>/dev/null | (cd "$1" && tar xf -)
}

start_and_end() {
  head -c $((output_limit / 2)) "$1" && printf '\n[left out]\n' && tail -c $((output_limit / 2)) "$1"
}

# Keeps the start and the end of a file that is too long.
shorten() {
  [ -s "$1" ] && [ $(($(wc -c <"$1"))) -gt "$output_limit" ] || return 0
  to_file "$1.short" start_and_end "$1"
  mv "$1.short" "$1"
}

# On Linux before 2.6.39 today's glibc can neither list a folder nor serve tar.
pack_results() {
  for file in status out err notes times kernel before after symbols prepared.tar kept.tar $kept; do
    [ -e "$file" ] && set -- "$@" "$file"
  done
  to_file ../results.tar tar cf - "$@" && return
  printf '%s\n' "$@" >../names
  cpio -o -H newc <../names | dd of=../results.tar bs=64k
}

# finish STAGE STATUS
finish() {
  mark finish
  cd "$results" || exit
  echo "$1 $2 $place" >status
  for file in out err notes; do shorten $file; done
  describe_kernel >kernel 2>/dev/null
  [ -z "$symbols" ] || grep -i "$symbols" /proc/kallsyms >./symbols 2>/dev/null
  [ -z "$is_rig" ] || rmdir ../keep 2>/dev/null || (cd ../keep && to_file ../results/kept.tar tar cf - .)
  pack_results 2>/dev/null
  if [ -n "$results_disk" ]; then
    dd if=../results.tar of="$results_disk" bs=64k conv=sync 2>/dev/null
    [ "$purpose" = install ] && rm -rf "$root"
    sync
    mark "done"
  else
    mark results $(($(wc -c <../results.tar)))
    dd if=../results.tar bs=64k 2>/dev/null
  fi
  cd / || exit
  [ -n "$is_rig" ] && rm -rf "$root"
  [ "$purpose" = install ] && { halt -p || poweroff; }
  exit 0
}

# Replaces this shell by a command that has the workload's folder and environment.
enter() {
  cd "$root/work" || exit
  # shellcheck source=/dev/null
  . "$own/environment"
  # shellcheck disable=SC2016
  [ -z "$system_root" ] || exec /bin/busybox chroot /.. /bin/sh -c 'cd "$0" && exec "$@"' "$PWD" "$@"
  exec "$@"
}

run_script() {
  (enter /bin/sh -e "$own/$1")
}

# step STAGE COMMAND...: an untimed step, which ends the session if it fails.
step() {
  stage=$1
  shift
  mark "$stage"
  "$@" </dev/null >>"$results/notes" 2>&1 || finish "$stage" $?
}

interactive_shell() {
  mark shell
  if [ -n "$system_root" ]; then
    # shellcheck disable=SC2016
    (enter /bin/sh -c 'command -v setsid >/dev/null && exec setsid -c /bin/sh -i; exec /bin/sh -i') \
      <>"/dev/$(sed 's/.* //' /sys/class/tty/console/active 2>/dev/null || echo console)" >&0 2>&0
  elif [ -n "$results_disk" ]; then
    (enter /bin/sh -i)
  else
    (enter setsid cttyhack /bin/sh -i) <>/dev/console >&0 2>&0
  fi
}

unpack() {
  has_disk=$files_disk$results_disk
  if [ -n "$files_disk" ]; then
    find_disk files && unpack_into "$system_root/" "$disk" || return
    files_disk=''
  fi
  if [ -e "$own/prepared.tar" ]; then
    unpack_into "$own/prepared" "$own/prepared.tar" || return
  fi
  # Or the timed command would pay for writing all this out.
  [ -z "$has_disk" ] || sync
}

pack_prepared() {
  if [ -d "$precompiled" ] && ! command -v cc >/dev/null; then
    cd "$precompiled" || return
  else
    run_script prepare && cd "$root/prepared" || return
  fi
  to_file "$results/prepared.tar" tar cf - .
}

step devices set_up_devices "$loopback" "$address" "$scratch_disk"
step unpack unpack

case $purpose in
  prepare) step prepare pack_prepared ;;
  install) step install run_script command ;;
  shell) interactive_shell ;;
  measure) measure_all ;;
esac
finish "done" 0
