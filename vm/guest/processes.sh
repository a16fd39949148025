# shellcheck shell=sh
# Finds and ends what a run has left behind.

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
  return 75
}
