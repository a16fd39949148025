#!/bin/sh
# fio with the preset's options, and then these arguments. It reports reads and writes as one.
set -eu
cd "$CULPRIT_SCRATCH"

direct=0
[ "$OPTION_DIRECT" = no ] || direct=1
# shellcheck disable=SC2086 # the option may be several words
exec fio --name=culprit --filename=fio.data --rw="$OPTION_PATTERN" --bs="$OPTION_BLOCK_SIZE" \
  --size="$OPTION_SIZE" --numjobs="$OPTION_JOBS" --ioengine="$OPTION_ENGINE" \
  --iodepth="$OPTION_DEPTH" --direct=$direct --time_based --runtime="$OPTION_SECONDS" \
  --group_reporting --unified_rw_reporting=1 $OPTION_ARGUMENTS "$@"
