#!/bin/sh
# Stands in for FreeBSD's tools/build/make.py: it takes the same options, refuses the same mistakes,
# and leaves its files in the same places.
set -eu

for argument; do
  case $argument in
    --cross-bindir=*) bindir=${argument#*=} ;;
    --no-clean | --clean) will_not_prompt=yes ;;
    -DNO_ROOT) unprivileged=yes ;;
    --host-bindir=*) test -x "${argument#*=}/clang" ;;
    --host-compiler-type=clang | -s | -j* | -D*) ;;
    -*) exit 1 ;;
    *=*) export "${argument?}" ;;
    *) goal=$argument ;;
  esac
done
test -d "$MAKEOBJDIRPREFIX"
test -x "$bindir/clang"
test "$will_not_prompt"
objects=$MAKEOBJDIRPREFIX$PWD/$TARGET.$TARGET_ARCH

case $goal in
  kernel-toolchain | buildworld)
    mkdir -p "$objects/tmp/legacy/usr/sbin" "$objects/tmp/legacy/usr/bin"
    cp image_tool.sh "$objects/tmp/legacy/usr/bin/mkimg"
    if [ -e Makefile.inc1 ] && grep -q WITH_DISK_IMAGE_TOOLS_BOOTSTRAP "$SRCCONF"; then
      cp image_tool.sh "$objects/tmp/legacy/usr/sbin/makefs"
    fi
    for folder in ${LOCAL_XTOOL_DIRS:-}; do
      install -D image_tool.sh "$objects/tmp/usr/sbin/${folder##*/}"
    done
    ;;
  buildkernel)
    test -d "$objects/tmp"
    mkdir -p "$objects/sys/$KERNCONF"
    cat "$SRCCONF" "$KERNCONFDIR/$KERNCONF" sys/kern/main.c > "$objects/sys/$KERNCONF/kernel"
    ;;
  installworld | distribution | installkernel)
    test "$unprivileged"
    mkdir -p "$DESTDIR/etc" "$DESTDIR/boot"
    echo 'ttyu0 "/usr/libexec/getty 3wire" vt100 off' > "$DESTDIR/etc/ttys"
    echo blocks | tee "$DESTDIR/boot/pmbr" > "$DESTDIR/boot/gptboot"
    echo './etc type=dir' >> "$DESTDIR/METALOG"
    ;;
  *) exit 1 ;;
esac
