# shellcheck shell=sh
# The part of session.sh that finds and sets up a guest's disks and network card.

# From the session's settings: where the system lists whole disks, and where the workload's root is.
disks=${disks:-} system_root=${system_root:-}

# Runs a command until it succeeds, since drivers find their devices in the background.
patiently() {
  tries=0
  until "$@"; do
    tries=$((tries + 1))
    [ $tries -lt 100 ] || return 1
    sleep 0.2 2>/dev/null || sleep 1
  done
}

# Names differ between systems and drivers, so culprit labels each disk in its first sector.
look_for_disk() {
  for disk in $disks; do
    [ -e "$disk" ] && dd if="$disk" count=1 2>/dev/null | grep -q "is-culprit-$1-disk" && return
  done
  return 1
}

# Sets $disk.
find_disk() {
  patiently look_for_disk "$1" && return
  echo "the guest does not see its $1 disk: has its kernel a driver for machine.disk_model?"
  return 1
}

mount_scratch_disk() {
  find_disk scratch || return
  export CULPRIT_SCRATCH_DEVICE="$disk"
  mkdir -p "$system_root/scratch"
  mount_scratch "$disk" "$system_root/scratch"
}

# Sets $card.
look_for_card() {
  if [ -e /proc/net/dev ]; then
    cards=$(sed -n 's/^ *\([^ :]*\):.*/\1/p' /proc/net/dev)
  else
    cards=$(ifconfig -l)
  fi
  for card in $cards; do
    case $card in
      lo | lo[0-9]* | sit* | tun* | ip6* | ip_* | gre* | dummy* | bond* | pf* | npf* | plip*) ;;
      *) return ;;
    esac
  done
  return 1
}

link_is_up() {
  if [ -e "/sys/class/net/$card" ]; then
    grep -q 1 "/sys/class/net/$card/carrier"
  else
    ifconfig "$card" | grep -q RUNNING && ! ifconfig "$card" | grep -Eqi 'no carrier|tentative'
  fi
}

# bring_up INTERFACE ADDRESS PREFIX_LENGTH NETMASK
bring_up() {
  if command -v ifconfig >/dev/null; then
    ifconfig "$1" inet "$2" netmask "$4" up
  else
    ip address replace "$2/$3" dev "$1" && ip link set "$1" up
  fi
}

set_up_card() {
  if ! patiently look_for_card; then
    echo "the guest has no network card: has its kernel a driver for machine.network_card?"
    return 1
  fi
  bring_up "$card" "$1" 24 255.255.255.0 && patiently link_is_up
}

# set_up_devices LOOPBACK ADDRESS SCRATCH_DISK, each empty if it is not wanted
set_up_devices() {
  if [ -n "$1" ]; then
    # A kernel without TCP/IP is fine until the workload says otherwise.
    bring_up "$1" 127.0.0.1 8 255.0.0.0 2>/dev/null
  fi
  if [ -n "$2" ]; then
    set_up_card "$2" || return
  fi
  if [ -n "$3" ]; then
    mount_scratch_disk || return
  fi
  # Laid over /, where only /.. leads to it, a root does not count as a chroot, in which the kernel
  # would refuse user namespaces.
  [ -z "$system_root" ] || mount -o rbind "$system_root" /
}
