# shellcheck shell=sh
# The part of session.sh that times each workload's command.
# shellcheck disable=SC2154 # the variables are those of session.sh and of a workload's plan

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

warm_up() {
  run_script command >/dev/null 2>"$root/warm-up" && return
  status=$?
  dd if="$root/warm-up" bs=64k 2>/dev/null
  return "$status"
}

timed_command() {
  if [ "$(uname -sm)" = "$helpers_run_on" ]; then
    mark command
    (enter "$root/timer" "$results/times" /bin/sh -e "$own/command") \
      </dev/null >"$results/out" 2>"$results/err"
  else
    # Without time(1) the command still runs, and only has no times.
    set -- time "$time_options"
    env time "$time_options" true 2>/dev/null || set --
    mark command
    # The inner shell stays, to turn a signal into an exit status; time(1) would hide which it was.
    # shellcheck disable=SC2016
    (enter env "$@" /bin/sh -c '/bin/sh -e "$0" 2>"$1"; exit $?' "$own/command" "$results/err") \
      </dev/null >"$results/out" 2>"$results/times"
  fi
}

# keep SUFFIX FILE...: moves results out of the way of the next.
keep() {
  suffix=$1
  shift
  for file in "$@"; do
    [ -e "$results/$file" ] || continue
    shorten "$results/$file"
    mv "$results/$file" "$results/$file.$suffix" || return
    kept="$kept $file.$suffix"
  done
}

reset_if_used() {
  [ -n "$is_used" ] && [ -s "$own/reset" ] && step reset run_script reset
  is_used=yes
}

take_sample() {
  reset_if_used
  list_counters >"$results/before" 2>/dev/null
  timed_command || finish command $?
  if [ -s "$own/check" ]; then mark check; else mark finish; fi
  list_counters >"$results/after" 2>/dev/null
  if [ -s "$own/check" ]; then
    export CULPRIT_STDOUT="$results/out" CULPRIT_STDERR="$results/err"
    step check run_script check
    unset CULPRIT_STDOUT CULPRIT_STDERR
  fi
}

measure() {
  # shellcheck source=/dev/null
  . "$own/plan"
  if [ -n "$own_scratch" ]; then
    export CULPRIT_SESSION="$session_mark$place:"
    mkdir "$system_root$own_scratch"
  fi
  is_used='' sample=1
  [ -n "$is_rig" ] || step settle settle
  [ -s "$own/setup" ] && step setup run_script setup
  while [ "$warmups" -gt 0 ]; do
    reset_if_used
    step warm-up warm_up
    warmups=$((warmups - 1))
  done
  take_sample
  while [ "$sample" -lt "$repeats" ]; do
    keep "$place.$sample" out err times || finish unpack 1
    sample=$((sample + 1))
    take_sample
  done
}

# Nothing that one workload started may go on beside the next.
clear_away() {
  CULPRIT_SESSION=$session_mark
  end_marked_processes "$session_mark$1:" && rm -rf "$system_root$own_scratch"
}

measure_all() {
  session_mark=${CULPRIT_SESSION:-$root:}
  measure
  while [ "$place" -lt "$followers" ]; do
    keep "$place" out err notes times before after || finish unpack 1
    place=$((place + 1))
    own=$root/$place
    step next clear_away $((place - 1))
    step unpack unpack
    measure
  done
}
