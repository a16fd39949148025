#!/bin/sh
# The first process of an initramfs that culprit assembled. It loads the drivers, then either runs
# the session or, given none, starts the system on the root disk.
root=/var/tmp/culprit
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin HOME=/root

# By its path first: without /proc, busybox's shell cannot start its own applets.
/bin/mount -t proc proc /proc || mount -t proc proc /proc
mount -t devtmpfs dev /dev
for module in "$root"/modules/*; do
  [ -e "$module" ] && insmod "$module"
done

# Linux numbers these disks in any order, so "sda" stands for the one that is not culprit's.
mount_root() {
  case $1 in
    /dev/sda*)
      for disk in /dev/sd?; do
        dd if="$disk" count=1 | grep -q is-culprit- || { mount "$disk${1#/dev/sda}" /mnt && return; }
      done
      return 1
      ;;
    *) mount "$1" /mnt ;;
  esac
}

start_root_disk() {
  read -r arguments </proc/cmdline
  init=/sbin/init
  for argument in $arguments; do
    case $argument in
      root=*) device=${argument#root=} ;;
      init=*) init=${argument#init=} ;;
    esac
  done
  tries=0
  until mount_root "$device" 2>/dev/null; do
    tries=$((tries + 1))
    if [ $tries -gt 100 ]; then
      echo "Unable to mount root fs on $device"
      exit 1
    fi
    sleep 0.1
  done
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
