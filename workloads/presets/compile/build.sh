#!/bin/sh
# Builds the generated project from nothing.
set -eu

compiler=$OPTION_COMPILER
if [ "$compiler" = tcc ] && ! command -v tcc >/dev/null; then
  compiler=cc
fi

rm -rf "$CULPRIT_SCRATCH/compile"
mkdir "$CULPRIT_SCRATCH/compile"
cd "$CULPRIT_SCRATCH/compile"
# make cannot take a path with spaces.
ln -s "$CULPRIT_PREPARED" src
exec make -s -j "$OPTION_JOBS" -f src/Makefile CC="$compiler"
