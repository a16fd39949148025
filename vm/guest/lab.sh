# shellcheck shell=sh
# What culprit does as root on a lab machine, after lab_boot.sh. It prints lines of NAME=VALUE.
#
# usage: OWNER OWNERS_BOOT_ID ORDER ARGUMENT...
# Exit status 78 says that the settings do not suit this machine, and 4 that the kernel may be at
# fault. Any other is the machine's fault.
#
# Everything is kept in $store. A path elsewhere is claimed before it is made, so that it can be
# found after any interruption.
# shellcheck disable=SC2317 # functions that are called by a method's name
export LC_ALL=C PATH="$PATH:/usr/sbin:/sbin"
store=/lib/modules/.culprit
owner=$1
idle_minutes=30

has() { command -v "$1" >/dev/null; }

stop() {
  echo "$2" >&2
  exit "$1"
}

is_claimed() { grep -qsxF "$1" $store/claims; }

claim() {
  is_claimed "$1" && return
  if [ -e "$1" ] || [ -L "$1" ]; then stop 78 "$1 exists and is not culprit's; move it away"; fi
  echo "$1" >>$store/claims
  sync $store/claims $store
}

unclaim() {
  is_claimed "$1" || return 0
  rm -rf "$1"
  sync
  grep -vxF "$1" $store/claims >$store/claims.new || :
  sync $store/claims.new
  mv $store/claims.new $store/claims
}

# need_room FOLDER KIBIBYTES
need_room() {
  free=$(df -Pk "$1" | awk 'NR == 2 { print $4 }')
  [ "$free" -ge "$2" ] || stop 75 "the disk is full: $1 has $((free / 1024)) MiB free, and culprit needs $(($2 / 1024 + 1)) MiB"
}

has_digest() {
  [ "kernel-$(sha256sum <"$1" | cut -c1-32)" = "${1##*/}" ] && return
  rm -f "$1" "$store/${1##*/}"
  stop 75 "the copy of the kernel in $1 was damaged"
}

# Only a kernel that culprit has booted has this argument.
token=$(sed -n 's/.* culprit\.boot=\([^ ]*\).*/\1/p' /proc/cmdline)

own_arguments() { sed 's/ culprit\.boot=.*//; s/BOOT_IMAGE=[^ ]*//; s/initrd=[^ ]*//g; s/^ *//' /proc/cmdline; }

runs_a_session() { [ -d "/proc/$(cat /run/culprit/session 2>/dev/null || echo none)" ]; }

# choose_method METHOD: prints it, or for "auto" the first that is safe.
choose_method() {
  reasons=''
  for method in kexec grub systemd_boot; do
    [ "$1" = auto ] || [ "$1" = $method ] || continue
    # A test kernel cannot tell what the machine's own allows.
    if [ -n "$token" ] && [ $method = kexec ] && [ -e $store/kexec-obstacle ]; then
      obstacle=$(cat $store/kexec-obstacle)
    else
      obstacle=$(${method}_obstacle)
    fi
    [ -n "$obstacle" ] || { echo $method && return; }
    reasons="$reasons; $obstacle"
  done
  stop 78 "there is no safe way to boot a kernel on it once:${reasons#;}"
}

identity() {
  if [ -n "$token" ] && [ -e $store/identity ]; then
    cat $store/identity
    return
  fi
  echo "id=$(cat /etc/machine-id 2>/dev/null || uname -n)"
  echo "architecture=$(uname -m)"
  echo "CPU=$(sed -n 's/^\(model name\|CPU part\|cpu\)[[:space:]]*: //p' /proc/cpuinfo | sort -u | xargs)"
  echo "CPUs=$(grep -c ^processor /proc/cpuinfo)"
  echo "microcode=$(sed -n 's/^microcode.*: //p' /proc/cpuinfo | sort -u | xargs)"
  # What the kernel keeps for itself differs from one to the next.
  awk '/^MemTotal/ { printf "memory=%d GiB\n", $2 / 1048576 + 0.5 }' /proc/meminfo
  echo "system=$(sed -n 's/^PRETTY_NAME=//p' /etc/os-release | xargs)"
  echo "arguments=$(own_arguments)"
}

say_where_it_is() {
  [ "$(systemctl is-system-running 2>/dev/null)" != stopping ] || stop 75 "it is shutting down"
  echo "boot=$(cat /proc/sys/kernel/random/boot_id)"
  echo "token=$token"
  echo "release=$(uname -r)"
}

refuse_if_taken() {
  [ -s $store/owner ] && [ "$(cat $store/owner)" != "$owner" ] || return 0
  if runs_a_session || [ -n "$(find $store/owner -mmin -$idle_minutes)" ]; then
    stop 78 "culprit on $(cat $store/owner) is using it; it is free $idle_minutes minutes after its last run"
  fi
}

take() {
  refuse_if_taken
  mkdir -p $store
  echo "$owner" >$store/owner
  [ -z "$token" ] || return 0
  identity >$store/identity
  kexec_obstacle >$store/kexec-obstacle
}

leave_entries() {
  for method in kexec grub systemd_boot; do
    [ -e "$store/entry-$method" ] || continue
    ${method}_leave
    rm "$store/entry-$method"
  done
}

# restart kexec|reboot. The connection may break before the exit status is sent.
restart() {
  echo restarting=yes
  if [ -d /run/systemd/system ]; then systemctl --no-block "$1"; else reboot; fi
}

# link_modules RELEASE FOLDER
link_modules() {
  if [ -e "/lib/modules/$1" ] && ! is_claimed "/lib/modules/$1"; then
    [ ! -d "$2/kernel" ] || diff -rq "$2/kernel" "/lib/modules/$1/kernel" >&2 ||
      stop 78 "it has other modules of its own for $1; give the kernel another CONFIG_LOCALVERSION"
  else
    claim "/lib/modules/$1"
    ln -sfn ".culprit/${2##*/}" "/lib/modules/$1"
    [ -e "$2/modules.dep.bin" ] || depmod "$1" >&2
  fi
}

# make_initrd RELEASE FILE
make_initrd() {
  # An interrupted tool leaves its scratch files behind.
  export TMPDIR=$store/new
  if has mkinitramfs; then
    # It wants the config in /boot, and is shown a /boot of its own.
    # shellcheck disable=SC2016
    unshare --mount sh -ec 'mount -t tmpfs none /boot; cp "$0" "/boot/config-$1"; mkinitramfs -o "$2" "$1"' $store/new/config "$1" "$2"
  elif has dracut; then
    dracut --force "$2" "$1"
  else
    mkinitcpio -k "$1" -g "$2"
  fi
}

# order_inspect METHOD: changes nothing.
order_inspect() {
  say_where_it_is
  identity
  ! systemd-detect-virt --container --quiet 2>/dev/null || stop 78 "it is a container, which has no kernel of its own"
  ! grep -q ' -- ' /proc/cmdline || [ -n "$token" ] || stop 78 "its kernel's command line has arguments for init, after --, which culprit cannot pass on"
  has mkinitramfs || has dracut || has mkinitcpio || stop 78 "it has no tool to make an initramfs; install initramfs-tools or dracut"
  refuse_if_taken
  method=$(choose_method "$1")
  echo "method=$method"
  if [ "$method" != kexec ]; then
    folder=/boot
    [ "$method" = grub ] || folder=$(bootctl -x)
    usual=$(du -kcL /boot/*"$(uname -r)"* 2>/dev/null | tail -n 1 | cut -f1)
    [ -d "$folder/culprit" ] || need_room "$folder" "$usual"
  fi
  echo "governor=$(cat /sys/devices/system/cpu/cpu0/cpufreq/scaling_governor 2>/dev/null)"
  echo "no_turbo=$(cat /sys/devices/system/cpu/intel_pstate/no_turbo 2>/dev/null)"
  echo "boost=$(cat /sys/devices/system/cpu/cpufreq/boost 2>/dev/null)"
  echo "load=$(cut -d' ' -f1 /proc/loadavg)"
  echo "users=$(who | cut -d' ' -f1 | sort -u | xargs)"
  echo "perf=$(command -v perf)"
}

order_config() {
  cat "/boot/config-$(uname -r)" "/lib/modules/$(uname -r)/config" 2>/dev/null | grep . || zcat /proc/config.gz
}

order_modules() { lsmod; }

order_where() { say_where_it_is; }

# order_take METHOD MODULES: says what is here already, and lists the modules to start from.
order_take() {
  say_where_it_is
  method=$(choose_method "$1")
  take
  echo "method=$method"
  echo "has=$(cd $store && echo *)"
  echo "running=$(cat "$store/token-$token" 2>/dev/null)"
  [ -e "$store/$2" ] || [ ! -e $store/latest/culprit-files ] || sed 's/^/file /' $store/latest/culprit-files
}

# order_install RELEASE KERNEL MODULES INITRD KIBIBYTES, with a tar archive of what is missing.
order_install() {
  cd $store || exit
  touch -c "$2" "$3" "$4"
  for kind in kernel modules initrd; do
    # shellcheck disable=SC2012 # the names are digests
    ls -dt $kind-* 2>/dev/null | tail -n +13 | xargs rm -rf
  done
  rm -rf new
  need_room . $(($5 + 300000))
  mkdir new
  if [ ! -e "$3" ] && [ -e latest/culprit-files ]; then cp -al latest/ new/modules; fi
  tar -C new -xf -
  (cd new/modules 2>/dev/null || exit 0; xargs -0 rm -f -- <../removed)
  sync
  [ -e "$2" ] || mv new/kernel "$2"
  [ -e "$3" ] || mv new/modules "$3"
  touch "$2" "$3"
  ln -sfn "$3" latest
  if [ ! -e "$4" ]; then
    link_modules "$1" "$store/$3"
    make_initrd "$1" $store/new/initrd >&2 || exit 4
    sync
    mv new/initrd "$4"
  fi
  rm -rf new
}

# order_boot METHOD RELEASE KERNEL MODULES INITRD TOKEN ARGUMENTS
order_boot() {
  leave_entries
  link_modules "$2" "$store/$4"
  touch "$store/$3" "$store/$4" "$store/$5"
  rm -f $store/token-*
  echo "$3" >"$store/token-$6"
  "${1}_enter" "$store/$3" "$store/$5" "$(own_arguments) culprit.boot=$6 $7"
  if [ "$1" = kexec ]; then restart kexec; else restart reboot; fi
}

# Keeps the watchdog quiet while the kernel works, and reboots once culprit has stayed away.
start_guard() {
  mkdir /run/culprit 2>/dev/null || return 0
  modprobe softdog 2>/dev/null || :
  watchdog=/dev/null
  for device in /sys/devices/virtual/watchdog/watchdog*; do
    [ ! -e "$device" ] || watchdog=/dev/${device##*/}
  done
  cat >/run/culprit/guard <<GUARD
command exec 3>$watchdog || exec 3>/dev/null
while [ -n "\$(find $store/owner -mmin -$idle_minutes)" ]; do
  [ ! -d "/proc/\$(cat /run/culprit/session || echo none)" ] || touch -c $store/owner
  printf . >&3
  sleep $1
done
reboot
GUARD
  if [ -d /run/systemd/system ]; then
    systemd-run --quiet --unit=culprit-guard sh /run/culprit/guard
  else
    setsid sh /run/culprit/guard </dev/null >/dev/null 2>&1 &
  fi
  # A heavy workload can trip these, and the watchdog now does their job.
  for switch in softlockup_panic hung_task_panic; do
    [ "$watchdog" = /dev/null ] || [ ! -e /proc/sys/kernel/$switch ] || echo 0 >/proc/sys/kernel/$switch
  done
}

# order_arrive OLD_BOOT METHOD SECONDS FROM: does nothing until the machine has booted again.
order_arrive() {
  say_where_it_is
  [ "$(cat /proc/sys/kernel/random/boot_id)" != "$1" ] && [ -d $store ] || return 0
  touch $store/owner
  ! "${2}_is_pending" || echo ignored=yes
  if [ -n "$token" ]; then
    start_guard "$3"
    [ -z "$4" ] || : >"$store/left-$4"
  fi
  leave_entries
  timeout 120 systemctl is-system-running --wait >/dev/null 2>&1 || :
}

# order_run TOKEN FOLDER COMMAND
order_run() {
  [ "$token" = "$1" ] || stop 75 "it no longer runs the kernel that culprit booted"
  claim "$2"
  echo $$ >/run/culprit/session
  exec sh -c "$3"
}

order_reboot() {
  leave_entries
  restart reboot
}

# Reboots into the machine's own kernel if need be, and must then be given again.
order_give_back() {
  say_where_it_is
  refuse_if_taken
  if [ -n "$token" ]; then
    order_reboot
    return
  fi
  [ -d $store ] || return 0
  leave_entries
  touch $store/claims
  tr '\n' '\0' <$store/claims | xargs -0 rm -rf --
  sync
  rm -rf $store
  sync
  echo cleaned=yes
}

[ "$2" != "$(cat /proc/sys/kernel/random/boot_id)" ] ||
  stop 78 "it is the machine that culprit runs on, which it will not reboot. Run culprit on another"
order=$3
shift 3
# An order of a culprit that was killed may still be at work.
case $order in
  take | install | boot | reboot | give_back) exec 9</lib/modules && flock 9 ;;
esac
"order_$order" "$@"
