#!/bin/sh
# usage: pgbench.sh prepare|setup|run
set -eu

# Debian keeps the server's programs off the PATH. The last of these is the newest.
for folder in /usr/lib/postgresql/*/bin; do
  [ ! -x "$folder/initdb" ] || PATH=$folder:$PATH
done

# The server refuses to be root, and another user may not pass through the folders above this one.
# By its descriptor it is reached without them, and by a path that is short enough for a socket.
home=$CULPRIT_SCRATCH/pgbench
mkdir -p "$home"
if [ -d /proc/self/fd ]; then
  exec 9<"$home"
  home=/proc/self/fd/9
fi
export PGHOST="$home" PGUSER=culprit PGDATABASE=postgres PGDATA="$home/data"

as_server() {
  if [ "$(id -u)" = 0 ]; then
    chown -R 65534:65534 "$home/."
    (cd / && setpriv --reuid=65534 --regid=65534 --clear-groups "$@")
  else
    "$@"
  fi
}

start_server() {
  as_server pg_ctl start --wait --timeout=3600 --silent --log="$home/log" --options="-k $home \
    -c listen_addresses= -c max_connections=$((OPTION_CLIENTS + 100)) $OPTION_SERVER_ARGUMENTS" && return
  cat "$home/log" >&2
  exit 1
}

case $1 in
  prepare)
    as_server initdb --username=culprit --auth=trust --no-sync --no-locale --wal-segsize=1 >/dev/null
    start_server
    pgbench --initialize --quiet --scale="$OPTION_SCALE"
    as_server pg_ctl stop --wait --timeout=3600 --silent
    cp -R "$PGDATA" "$CULPRIT_PREPARED/data"
    ;;
  setup)
    cp -R "$CULPRIT_PREPARED/data" "$PGDATA"
    chmod 700 "$PGDATA"
    sync
    start_server
    ;;
  run)
    # shellcheck disable=SC2086 # the option may be several words
    exec pgbench --builtin="$OPTION_SCRIPT" --client="$OPTION_CLIENTS" --jobs="$OPTION_CLIENTS" \
      --time="$OPTION_SECONDS" $OPTION_ARGUMENTS
    ;;
esac
