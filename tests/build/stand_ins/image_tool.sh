#!/bin/sh
# Stands in for makefs, installboot, disklabel and mkimg. Its image is text: the arguments, and the
# files that they name.
set -eu

for argument; do
  case $argument in
    */disk.img | /*/root.ufs) image=$argument ;;
  esac
done
text=$(
  echo "$(basename "$0") $*"
  for argument; do
    file=${argument#*:=}
    if [ -f "$file" ] && [ "$file" != "$image" ]; then
      cat "$file"
    elif [ "${file##*/}" = etc ]; then
      cat "$file"/* "$file"/../boot/*.conf 2> /dev/null || true
    fi
  done
)
echo "$text" >> "$image"
