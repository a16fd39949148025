#!/bin/sh
# Stands in for NetBSD's build.sh: it takes the same options, refuses the same mistakes, and leaves
# its files in the same places.
set -eu

while getopts Uua:D:j:m:N:O:T:V: option; do
  case $option in
    U) unprivileged=yes ;;
    D) destdir=$OPTARG ;;
    m) machine=$OPTARG ;;
    O) objects=$OPTARG ;;
    T) tooldir=$OPTARG ;;
    u | a | j | N | V) ;;
    *) exit 1 ;;
  esac
done
shift $((OPTIND - 1))
test -d "$objects"

case $1 in
  tools)
    mkdir -p "$tooldir/bin" "$objects/tools"
    [ ! -e tools/real.c ] || "$HOST_CC" -c tools/real.c -o "$objects/tools/real.o"
    cat external/gpl3/gcc/version >> "$tooldir/history"
    cp image_tool.sh "$tooldir/bin/nbmakefs"
    cp image_tool.sh "$tooldir/bin/nbinstallboot"
    cp image_tool.sh "$tooldir/bin/nbdisklabel"
    printf '#!/bin/sh\nexec gcc "$@"\n' > "$tooldir/bin/x86_64--netbsd-gcc"
    chmod +x "$tooldir/bin/x86_64--netbsd-gcc"
    ;;
  kernel=*)
    compile=$objects/sys/arch/$machine/compile/$(basename "$1")
    mkdir -p "$compile"
    if [ -e sys/kern/real.c ]; then
      compiler=$(sed -n 's/^.MAKEFLAGS: TOOL_CC.gcc=//p' "$MAKECONF")
      "${compiler:-$tooldir/bin/x86_64--netbsd-gcc}" -c sys/kern/real.c -o "$compile/real.o"
    fi
    printf o >> "$compile/objects"
    cat "$tooldir/history" "$compile/objects" "${1#kernel=}" sys/kern/main.c > "$compile/netbsd"
    ;;
  distribution)
    test "$unprivileged"
    # As the check of the set lists does, refuse what another commit installed.
    test ! -e "$destdir/METALOG"
    mkdir -p "$destdir/dev" "$destdir/etc" "$destdir/usr/mdec"
    echo 'echo ./console type=char' > "$destdir/dev/MAKEDEV"
    echo rc_configured=NO > "$destdir/etc/rc.conf"
    echo loader > "$destdir/usr/mdec/boot"
    echo blocks > "$destdir/usr/mdec/bootxx_ffsv2"
    printf '%s\n' './etc/rc.conf type=file size=17' './etc type=dir time=5.0' '. type=dir' \
      './usr//mdec/boot type=file mode=0444 size=7 sha256=ab' > "$destdir/METALOG"
    ;;
  *) exit 1 ;;
esac
