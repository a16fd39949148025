#!/bin/sh
# Builds the generated project from nothing.
set -eu

compiler=$OPTION_COMPILER
command -v "$compiler" > /dev/null || compiler=cc

rm -rf "$CULPRIT_SCRATCH/compile"
mkdir "$CULPRIT_SCRATCH/compile"
cd "$CULPRIT_SCRATCH/compile"
# make cannot take a path with spaces.
ln -s "$CULPRIT_PREPARED" src
exec make -s -j "$OPTION_JOBS" -f src/Makefile CC="$compiler"
