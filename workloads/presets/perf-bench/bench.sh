#!/bin/sh
# Gives a benchmark of `perf bench` those of the preset's options that it takes.
set -eu

loops_or() {
  case $OPTION_LOOPS in
    [Aa][Uu][Tt][Oo]) echo "$1" ;;
    *) echo "$OPTION_LOOPS" ;;
  esac
}

case $OPTION_BENCHMARK in
  'sched pipe') set -- --loop "$(loops_or 100000)" ;;
  'sched messaging') set -- --group "$OPTION_THREADS" --nr_loops "$(loops_or 200)" ;;
  'syscall basic') set -- --loop "$(loops_or 5000000)" ;;
  'futex wake' | 'futex requeue') set -- --threads "$OPTION_THREADS" ;;
  futex* | epoll*) set -- --threads "$OPTION_THREADS" --runtime "$OPTION_SECONDS" ;;
  mem*) set -- --function default --size 16MB --nr_loops 50 ;;
esac
# shellcheck disable=SC2086 # each may be several words
exec perf bench $OPTION_BENCHMARK "$@" $OPTION_ARGUMENTS
