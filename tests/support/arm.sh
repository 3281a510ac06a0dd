#!/bin/sh
# arm.sh COMMAND...: runs it where aarch64 programs start under qemu, as do those that they start.
# The handler is registered in a namespace of its own, which takes Linux 6.7, and not for the machine.
[ ! -e /proc/sys/fs/binfmt_misc/qemu-aarch64 ] || exec "$@"
# An ELF file of 64 bits for machine 183.
magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
# shellcheck disable=SC2016
exec unshare --map-root-user --mount sh -c '
  mount -t binfmt_misc none /proc/sys/fs/binfmt_misc &&
    printf %s "$0" >/proc/sys/fs/binfmt_misc/register && exec "$@"' \
  ":qemu-aarch64:M::$magic:$mask:$(command -v qemu-aarch64-static):F" "$@"
