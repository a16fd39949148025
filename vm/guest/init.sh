#!/bin/sh
# The first process of an initramfs that culprit assembled. It loads the drivers, then either runs
# the session or, given none, starts the system on the root disk.
root=/var/tmp/culprit
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin HOME=/root

# By its path first: without /proc, busybox's shell cannot start its own applets.
/bin/mount -t proc proc /proc || mount -t proc proc /proc
# Before 2.6.32 there is none, and the few nodes of the initramfs must do.
mount -t devtmpfs dev /dev 2>/dev/null
for module in "$root"/modules/*; do
  [ -e "$module" ] && insmod "$module"
done

# mount_disk DEVICE|UUID=...|LABEL=... FOLDER OPTIONS; drivers find their disks in the background.
mount_disk() {
  tries=0
  until device=$(findfs "$1" || echo "$1") && mount -t "${type:-auto}" -o "$3" "$device" "$2"; do
    tries=$((tries + 1))
    [ $tries -lt 100 ] || return 1
    sleep 0.1
  done 2>/dev/null
}

start_root_disk() {
  read -r arguments </proc/cmdline
  init=/sbin/init flags=rw
  for argument in $arguments; do
    case $argument in
      root=*) disk=${argument#*=} ;;
      rootflags=*) flags=rw,${argument#*=} ;;
      rootfstype=*) type=${argument#*=} ;;
      init=*) init=${argument#*=} ;;
    esac
  done
  if ! mount_disk "$disk" /mnt "$flags"; then
    echo "Unable to mount root fs on $disk"
    exit 1
  fi
  if [ -e "$root/has-modules-disk" ]; then
    type=ext4 modules=/mnt/lib/modules/$(uname -r)
    mkdir -p "$modules" && mount_disk LABEL=culprit-modules "$modules" ro
  fi
  mount --move /dev /mnt/dev
  exec switch_root /mnt "$init"
}

[ -e "$root/session.sh" ] || start_root_disk

mount -t sysfs sys /sys 2>/dev/null
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
mkdir /dev/shm

# Results have a port of their own, which kernel messages never reach.
read -r port <"$root/port"
tries=0
until [ -e "$port" ] || [ $tries -gt 100 ]; do
  tries=$((tries + 1))
  sleep 0.1
done
exec 3<>"$port"
stty raw -echo <&3
/bin/sh "$root/session.sh" >&3 3>&-

# If init ended, the kernel would panic before the last bytes had left.
while :; do sleep 60; done
