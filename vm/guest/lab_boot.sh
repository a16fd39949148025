# shellcheck shell=sh
# The ways to boot a kernel once. For each method:
#   METHOD_obstacle                    prints why it is not safe here, or nothing
#   METHOD_enter KERNEL INITRD ARGS    makes the next boot, and only that, take this kernel
#   METHOD_is_pending                  whether that request is still unused
#   METHOD_leave                       takes the request back, if there is one
# shellcheck disable=SC2154 # $store is lab.sh's

kexec_obstacle() {
  if ! has kexec; then
    echo "kexec is not installed; install kexec-tools"
  elif [ ! -d /run/systemd/system ]; then
    echo "without systemd, kexec would not shut it down cleanly"
  elif [ ! -e /sys/kernel/kexec_loaded ] || grep -qs 1 /proc/sys/kernel/kexec_load_disabled; then
    echo "its kernel does not allow kexec"
  elif grep -qs 'none .*\[' /sys/kernel/security/lockdown; then
    echo "its kernel is locked down, and loads only signed kernels; turn Secure Boot off"
  fi
}

kexec_enter() {
  has_digest "$1"
  : >"$store/entry-kexec"
  kexec --kexec-syscall --load "$1" --initrd="$2" --command-line="$3" ||
    kexec --kexec-file-syscall --load "$1" --initrd="$2" --command-line="$3" || exit 4
}

kexec_is_pending() { false; }

kexec_leave() {
  ! grep -qs 1 /sys/kernel/kexec_loaded || kexec --kexec-syscall --unload || kexec --kexec-file-syscall --unload
}

# copy_for_loader FOLDER KERNEL INITRD: leaves only these two in that folder.
copy_for_loader() {
  claim "$1"
  mkdir -p "$1"
  find "$1" -type f ! -name "${2##*/}" ! -name "${3##*/}" -delete
  for file in "$2" "$3"; do
    cmp -s "$file" "$1/${file##*/}" && continue
    rm -f "$1/${file##*/}"
    need_room "$1" $(($(wc -c <"$file") / 1024 + 1024))
    cp "$file" "$1/"
  done
  has_digest "$1/${2##*/}"
}

# A loader replays no journal, and freezing empties it.
flush_for_loader() {
  sync
  # In one process, which nothing may end between the two.
  setsid sh -c "trap '' HUP TERM PIPE; fsfreeze -f '$1' && fsfreeze -u '$1'" >/dev/null 2>&1 || :
}

# The name that the system has for one of GRUB's programs.
grub() {
  tool=$1
  shift
  if has "grub2-$tool"; then "grub2-$tool" "$@"; else "grub-$tool" "$@"; fi
}

grub_folder=/boot/grub
[ ! -e /boot/grub2/grub.cfg ] || grub_folder=/boot/grub2

grub_obstacle() {
  if [ ! -e $grub_folder/grub.cfg ] || [ ! -e $grub_folder/grubenv ] || booted_by_systemd_boot; then
    echo "it does not boot by GRUB"
  elif ! grep -q next_entry $grub_folder/grub.cfg || ! grep -q custom.cfg $grub_folder/grub.cfg; then
    echo "its grub.cfg does not read next_entry and custom.cfg, as one from grub-mkconfig does"
  elif [ -e $grub_folder/custom.cfg ] && ! is_claimed $grub_folder/custom.cfg; then
    echo "culprit needs $grub_folder/custom.cfg for its entry; move yours into /etc/grub.d/40_custom"
  elif ! layers=$(grub probe --target=abstraction $grub_folder/grubenv 2>&1) || [ -n "$layers" ] ||
    grub probe --target=fs $grub_folder/grubenv | grep -q 'btrfs\|zfs'; then
    echo "GRUB cannot write its state on LVM, RAID, btrfs, ZFS or an encrypted disk, so a one-time entry would stick"
  elif grub editenv $grub_folder/grubenv list | grep -v =culprit-once$ | grep -q '^next_entry=.'; then
    echo "somebody has asked GRUB for a one-time boot; reboot the machine first"
  fi
}

grub_enter() {
  copy_for_loader /boot/culprit "$1" "$2"
  folder=$(grub mkrelpath /boot/culprit)
  arguments=$(printf '%s\n' "$3" | xargs -n 1 | sed "s/'/'\\\\''/g; s/.*/'&'/" | tr '\n' ' ')
  [ -e "$store/grubenv" ] || grub editenv $grub_folder/grubenv list >"$store/grubenv"
  : >"$store/entry-grub"
  claim $grub_folder/custom.cfg
  # Entries of this file come last, so the default keeps its number.
  cat >$grub_folder/custom.cfg <<ENTRY
menuentry culprit-once {
  insmod $(grub probe --target=fs /boot/culprit)
  search --no-floppy --fs-uuid --set=root $(grub probe --target=fs_uuid /boot/culprit)
  if linux $folder/${1##*/} $arguments; then
    if initrd $folder/${2##*/}; then boot; fi
  fi
  reboot
}
ENTRY
  grub editenv $grub_folder/grubenv set next_entry=culprit-once
  flush_for_loader /boot
}

grub_is_pending() { grub editenv $grub_folder/grubenv list | grep -qx next_entry=culprit-once; }

grub_leave() {
  if grub_is_pending || grub editenv $grub_folder/grubenv list | grep -qx next_entry=; then
    if grep -qx next_entry= "$store/grubenv"; then
      grub editenv $grub_folder/grubenv set next_entry=
    else
      grub editenv $grub_folder/grubenv unset next_entry
    fi
  fi
  unclaim $grub_folder/custom.cfg
}

loader_variable() {
  tail -c +5 "/sys/firmware/efi/efivars/$1-4a67b082-0a4c-41cf-b6c7-440b29bb8c4f" 2>/dev/null | tr -d '\0'
}

booted_by_systemd_boot() { loader_variable LoaderInfo | grep -q ^systemd-boot; }

systemd_boot_obstacle() {
  if ! booted_by_systemd_boot || ! has bootctl; then
    echo "it does not boot by systemd-boot"
  elif loader_variable LoaderEntryOneShot | grep -v culprit-once | grep -q .; then
    echo "somebody has asked systemd-boot for a one-time boot; reboot the machine first"
  elif { cat "$(bootctl -p)/loader/loader.conf" 2>/dev/null; loader_variable LoaderEntryDefault; } | grep -q '^[^#]*@saved'; then
    echo "systemd-boot's default is @saved, so a one-time entry could stick"
  fi
}

# With no tries left, an entry is sorted last, and so never becomes the default.
systemd_boot_entry() { echo "$(bootctl -x)/loader/entries/0-culprit-once+0-1.conf"; }

systemd_boot_enter() {
  partition=$(bootctl -x)
  copy_for_loader "$partition/culprit" "$1" "$2"
  : >"$store/entry-systemd_boot"
  claim "$(systemd_boot_entry)"
  printf '%s\n' 'title culprit' "linux /culprit/${1##*/}" "initrd /culprit/${2##*/}" "options $3" >"$(systemd_boot_entry)"
  bootctl set-oneshot 0-culprit-once.conf
  sync
}

systemd_boot_is_pending() { loader_variable LoaderEntryOneShot | grep -q culprit-once; }

systemd_boot_leave() {
  ! systemd_boot_is_pending || bootctl set-oneshot ''
  unclaim "$(systemd_boot_entry)"
}
