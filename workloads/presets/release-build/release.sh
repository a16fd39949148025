#!/bin/sh
# usage: release.sh setup|build|check
# Everything is built in the scratch folder, so the source tree is never written to.
set -eu

folder=$CULPRIT_SCRATCH/release-build
log=$folder.log
files_before=$folder.files

fail() {
  echo "release-build: $*" >&2
  exit 1
}

[ -d "$OPTION_SOURCE" ] ||
  fail "there is no folder $OPTION_SOURCE; bring the tree in with the files key, and name it in the source option"
source=$(cd "$OPTION_SOURCE" && pwd)

if [ -n "$OPTION_COMMAND" ]; then
  kind=custom
elif [ -f "$source/build.sh" ] && [ -d "$source/sys/arch" ]; then
  kind=netbsd
elif [ -f "$source/Makefile.inc1" ]; then
  kind=freebsd
elif [ -f "$source/Kbuild" ] && [ -f "$source/Kconfig" ]; then
  kind=linux
elif [ -f "$source/configure" ] || [ -f "$source/Makefile" ] || [ -f "$source/makefile" ]; then
  kind=plain
else
  fail "cannot tell how $source is built; set the command option"
fi

count_files() {
  echo $(($(find "$folder" -type f | wc -l)))
}

count_cpus() {
  nproc 2>/dev/null || getconf _NPROCESSORS_ONLN 2>/dev/null || /sbin/sysctl -n hw.ncpu
}

set_up() {
  rm -rf "$folder" "$log"
  mkdir "$folder"
  case $kind in
    custom | plain) cp -Rp "$source/." "$folder" && chmod -R u+w "$folder" ;;
    linux) make -s -C "$source" O="$folder" defconfig ;;
  esac
  count_files >"$files_before"
}

# shellcheck disable=SC2086 # the target may be several words
run_build() {
  case $kind in
    custom) cd "$folder" && sh -c "$OPTION_COMMAND" ;;
    netbsd) cd "$source" && sh build.sh -U -j "$JOBS" -O "$folder" ${OPTION_TARGET:-release} ;;
    freebsd)
      MAKEOBJDIRPREFIX=$folder make -C "$source" -j "$JOBS" ${OPTION_TARGET:-buildworld buildkernel}
      ;;
    linux) make -C "$source" O="$folder" -j "$JOBS" $OPTION_TARGET ;;
    plain) cd "$folder" && { [ ! -f configure ] || ./configure; } && make -j "$JOBS" $OPTION_TARGET ;;
  esac
}

build() {
  case $OPTION_JOBS in
    [Aa][Uu][Tt][Oo]) JOBS=$(count_cpus) ;;
    '' | 0* | *[!0-9]*) fail "the jobs option must be \"auto\" or a number from 1" ;;
    *) JOBS=$OPTION_JOBS ;;
  esac
  export JOBS
  # A release's log is far larger than what culprit keeps of a run.
  run_build >"$log" 2>&1 && return
  status=$?
  tail -n 40 "$log" >&2
  exit "$status"
}

check() {
  if [ -n "$OPTION_PRODUCT" ] && [ ! -e "$folder/$OPTION_PRODUCT" ]; then
    fail "the build did not make $OPTION_PRODUCT"
  fi
  [ "$(count_files)" -gt "$(cat "$files_before")" ] ||
    fail "the build made no new file; is $source already built?"
}

case $1 in
  setup) set_up ;;
  build) build ;;
  check) check ;;
esac
