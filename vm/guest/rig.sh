#!/bin/sh
# Runs session.sh on a rig. That may not be reset between runs, so nothing may outlive the session.
root=${0%/*}
helpers_run_on=''
# shellcheck source=/dev/null
. "$root/settings"

# The processes whose $CULPRIT_SESSION starts with $1.
marked_processes() {
  if [ "$(uname -s)" = Linux ]; then
    grep -lsF "CULPRIT_SESSION=$1" /proc/[0-9]*/environ | cut -d/ -f3
  else
    ps -axeww -o pid= -o command= | awk -v mark="$1" 'index($0, "CULPRIT_SESSION" "=" mark) { print $1 }'
  fi
}

end_marked_processes() {
  for signal in TERM KILL KILL; do
    left=$(marked_processes "$1")
    [ -n "$left" ] || return 0
    # shellcheck disable=SC2086 # one word for each
    kill -s $signal $left 2>/dev/null
    sleep 1
  done
  [ -z "$(marked_processes "$1")" ] && return
  echo "cannot end the processes of a run:" "$left" >&2
  exit 75
}

# A session that timed out is still there.
end_marked_processes "$root:"
# The reaper also finds daemons that have wiped their environment.
set -- sh "$root/session.sh"
[ "$(uname -sm)" != "$helpers_run_on" ] || set -- "$root/reaper" "$@"
CULPRIT_SESSION=$root:$$: "$@"
status=$?
end_marked_processes "$root:$$:"
exit $status
