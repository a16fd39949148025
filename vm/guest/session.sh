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
purpose=measure warmups=0 output_limit=0 helpers_run_on='' loopback='' scratch_disk='' files_disk=''
address='' is_rig='' lists_modules='' precompiled=''
# shellcheck source=/dev/null
. "$root/settings"
# shellcheck source=vm/guest/devices.sh
. "$root/devices.sh"
# shellcheck source=vm/guest/linux.sh
. "$root/system.sh"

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
  for file in status out err notes times kernel before after modules prepared.tar; do
    [ -e $file ] && set -- "$@" $file
  done
  to_file ../results.tar tar cf - "$@" && return
  printf '%s\n' "$@" >../names
  cpio -o -H newc <../names | dd of=../results.tar bs=64k
}

# finish STAGE STATUS
finish() {
  mark finish
  cd "$results" || exit
  echo "$1 $2" >status
  for file in out err notes; do shorten $file; done
  describe_kernel >kernel 2>/dev/null
  [ -z "$lists_modules" ] || grep -i ' t .*]$' /proc/kallsyms >modules 2>/dev/null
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
  . "$root/environment"
  exec "$@"
}

run_script() {
  (enter /bin/sh -e "$root/$1")
}

# step STAGE COMMAND...: an untimed step, which ends the session if it fails.
step() {
  stage=$1
  shift
  mark "$stage"
  "$@" </dev/null >>"$results/notes" 2>&1 || finish "$stage" $?
}

warm_up() {
  run_script command >/dev/null 2>"$root/warm-up" && return
  status=$?
  dd if="$root/warm-up" bs=64k 2>/dev/null
  return "$status"
}

timed_command() {
  if [ "$(uname -sm)" = "$helpers_run_on" ]; then
    mark command
    (enter "$root/timer" "$results/times" /bin/sh -e "$root/command") \
      </dev/null >"$results/out" 2>"$results/err"
  else
    # Without time(1) the command still runs, and only has no times.
    set -- time -p
    env time -p true 2>/dev/null || set --
    mark command
    # The inner shell stays, to turn a signal into an exit status; time(1) would hide which it was.
    # shellcheck disable=SC2016
    (enter env "$@" /bin/sh -c '/bin/sh -e "$0" 2>"$1"; exit $?' "$root/command" "$results/err") \
      </dev/null >"$results/out" 2>"$results/times"
  fi
}

interactive_shell() {
  mark shell
  if [ -n "$results_disk" ]; then
    (enter /bin/sh -i)
  else
    (enter setsid cttyhack /bin/sh -i) <>/dev/console >&0 2>&0
  fi
}

unpack() {
  if [ -n "$files_disk" ]; then
    find_disk files && unpack_into / "$disk" || return
  fi
  if [ -e "$root/prepared.tar" ]; then
    unpack_into "$root/prepared" "$root/prepared.tar" || return
  fi
  # Or the timed command would pay for writing all this out.
  [ -z "$files_disk$results_disk" ] || sync
}

# A system goes on working for a while after it has come up, and would share the CPUs with the
# timed command.
settle() {
  quiet_looks=0 busy_looks=0
  while :; do
    if only_this_shell_runs; then
      quiet_looks=$((quiet_looks + 1))
      [ "$quiet_looks" -lt 2 ] || return 0
      sleep 0.03
    elif [ "$busy_looks" -lt 240 ]; then
      quiet_looks=0 busy_looks=$((busy_looks + 1))
      sleep 0.25
    else
      echo "culprit-warning: the guest was still busy with work of its own a minute after booting"
      return
    fi
  done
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
  measure)
    [ -n "$is_rig" ] || step settle settle
    [ -s "$root/setup" ] && step setup run_script setup
    while [ "$warmups" -gt 0 ]; do
      step warm-up warm_up
      warmups=$((warmups - 1))
    done
    list_counters >"$results/before" 2>/dev/null
    timed_command || finish command $?
    if [ -s "$root/check" ]; then mark check; else mark finish; fi
    list_counters >"$results/after" 2>/dev/null
    if [ -s "$root/check" ]; then
      export CULPRIT_STDOUT="$results/out" CULPRIT_STDERR="$results/err"
      step check run_script check
    fi
    ;;
esac
finish "done" 0
