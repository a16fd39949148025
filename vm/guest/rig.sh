#!/bin/sh
# Runs session.sh on a rig. That may not be reset between runs, so nothing may outlive the session.
root=${0%/*}
helpers_run_on=''
# shellcheck source=/dev/null
. "$root/settings"
# shellcheck source=vm/guest/processes.sh
. "$root/processes.sh"

# A session that timed out is still there.
end_marked_processes "$root:" || exit
export CULPRIT_KEEP="$root/keep"
mkdir "$CULPRIT_KEEP"
# The reaper also finds daemons that have wiped their environment.
set -- sh "$root/session.sh"
[ "$(uname -sm)" != "$helpers_run_on" ] || set -- "$root/reaper" "$@"
CULPRIT_SESSION=$root:$$: "$@"
status=$?
end_marked_processes "$root:$$:" || exit
exit $status
