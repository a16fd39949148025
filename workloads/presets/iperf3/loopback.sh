#!/bin/sh
# Starts a server for one test, runs the client, and prints the client's JSON.
set -eu

# First one that a prepare step built. The BSDs keep packages outside the PATH of a bare login.
PATH=${CULPRIT_PREPARED:+$CULPRIT_PREPARED/bin:}$PATH:/usr/local/bin:/usr/pkg/bin
log=$CULPRIT_SCRATCH/iperf3-server.log
report=$CULPRIT_SCRATCH/iperf3.json

: >"$log"
iperf3 --server --one-off --bind 127.0.0.1 --port "$OPTION_PORT" --interval 0 --forceflush \
  >>"$log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null || :' EXIT

# Its own word, not an open port, which could be another program's.
until grep -q 'Server listening' "$log"; do
  if ! kill -0 "$server" 2>/dev/null; then
    cat "$log" >&2
    exit 1
  fi
  sleep 0.1
done

# With --json, some versions exit with 0 after an error.
if ! iperf3 --client 127.0.0.1 --port "$OPTION_PORT" --time "$OPTION_SECONDS" --interval 0 \
  --parallel "$OPTION_STREAMS" ${OPTION_CPUS:+--affinity "$OPTION_CPUS"} --json >"$report" ||
  grep -q '"error":' "$report"; then
  grep '"error":' "$report" >&2
  exit 1
fi
wait "$server" || :
cat "$report"
