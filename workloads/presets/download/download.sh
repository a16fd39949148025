#!/bin/sh
# Downloads once between two readings of the CPU counters, then again while a digest is timed.
set -eu

file=$CULPRIT_SCRATCH/download

cpu_counters() {
  case $(uname) in
    Linux) head -n 1 /proc/stat ;;
    *) sysctl -n kern.cp_time ;;
  esac
}

before=$(cpu_counters)
"$CULPRIT_PREPARED/fetch" once "$CULPRIT_DOWNLOAD_URL" "$file" "$OPTION_SIZE"
after=$(cpu_counters)
printf '%s\n' "$before" "$after" | awk -f "$CULPRIT_PRESET/shares.awk"

rm "$file"
"$CULPRIT_PREPARED/fetch" forever "$CULPRIT_DOWNLOAD_URL" "$file" "$OPTION_SIZE" &
fetcher=$!
until [ -e "$file" ] || ! kill -0 "$fetcher"; do sleep 0.1; done
status=0
"$CULPRIT_PREPARED/digest" "$OPTION_DIGEST_SIZE" || status=$?
kill "$fetcher" 2>/dev/null || :
# A digest that had the machine to itself must not pass for a fast one.
wait "$fetcher"
rm -f "$file"
exit "$status"
