#!/bin/sh
# The first process of an initramfs that culprit assembled. It loads the drivers, then either runs
# the session, perhaps with a root on a disk, or, given none, starts the system on the root disk.
root=/var/tmp/culprit
export PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin HOME=/root

# By its path first: without /proc, busybox's shell cannot start its own applets.
/bin/mount -t proc proc /proc || mount -t proc proc /proc
# Before 2.6.32 there is none, and the few nodes of the initramfs must do.
mount -t devtmpfs dev /dev 2>/dev/null
for module in "$root"/modules/*; do
  [ -e "$module" ] || continue
  # Some only offer a quicker way on certain CPUs, as crc32c-intel does.
  said=$(insmod "$module" 2>&1) || [ -z "${said##*No such device*}" ] || echo "$said"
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

# mount_root DISK OPTIONS
mount_root() {
  if ! mount_disk "$1" /mnt "$2"; then
    echo "Unable to mount root fs on $1"
    exit 1
  fi
  if [ -e "$root/has-modules-disk" ]; then
    type=ext4 modules=/mnt/lib/modules/$(uname -r)
    mkdir -p "$modules" && mount_disk LABEL=culprit-modules "$modules" ro
  fi
}

# The session still runs on busybox, so the root needs no tools of its own and no init. Only the
# workload's commands enter it.
run_session_with_root() {
  read -r launch <"$root/launch"
  type=ext4
  mount_root LABEL=culprit-root rw,noatime
  for folder in /dev /proc /sys; do
    mkdir -p "/mnt$folder" && mount -o bind $folder "/mnt$folder"
  done
  mkdir -p /mnt/dev/pts /mnt/dev/shm /mnt/tmp /mnt/etc /sbin "/mnt$root"
  mount -t devpts -o ptmxmode=666 pts /mnt/dev/pts 2>/dev/null
  mount -t tmpfs shm /mnt/dev/shm 2>/dev/null
  [ -s /mnt/etc/hosts ] || cat /etc/hosts >/mnt/etc/hosts
  # The kernel calls this for a module that a program needs.
  printf '#!/bin/sh\nexec /bin/chroot /mnt /sbin/modprobe "$@"\n' >/sbin/modprobe
  chmod +x /sbin/modprobe
  mount -o bind "/mnt$root" "$root"
  until [ -e "$root/session.sh" ]; do
    sh -c "$launch" >&3 3>&- 2>/dev/null
  done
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
  mount_root "$disk" "$flags"
  mount --move /dev /mnt/dev
  exec switch_root /mnt "$init"
}

[ -e "$root/port" ] || start_root_disk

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
if [ -e "$root/launch" ]; then
  run_session_with_root
else
  /bin/sh "$root/session.sh" >&3 3>&-
fi

# If init ended, the kernel would panic before the last bytes had left.
while :; do sleep 60; done
