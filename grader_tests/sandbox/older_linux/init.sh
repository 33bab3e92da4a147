#!/bin/busybox sh
# The guest's first process: it makes the host's files its root, and runs guest.sh there.
set -e
/bin/busybox --install -s /bin
. /settings
for module in /modules/*.ko; do insmod "$module"; done
ip link set lo up

mkdir -p /shared /changes /host /checkout
mount -t 9p -o trans=virtio,version=9p2000.L,cache=loose,msize=512000,ro host /shared
# An overlay remembers which files are absent, for which 9p would ask the host each time.
mount -t tmpfs tmpfs /changes
mkdir /changes/upper /changes/work
mount -t overlay -o lowerdir=/shared,upperdir=/changes/upper,workdir=/changes/work overlay /host
mount -t proc proc /host/proc
mount -t sysfs sysfs /host/sys
mount -t devtmpfs devtmpfs /host/dev
mkdir /host/dev/shm
mount -t tmpfs tmpfs /host/dev/shm
ln -s /proc/self/fd /host/dev/fd
ln -s /proc/self/fd/0 /host/dev/stdin
# The checkout may lie in /tmp, which is to start empty.
mount --bind "/host$CHECKOUT" /checkout
mount -t tmpfs tmpfs /host/tmp
mkdir -p "/host$CHECKOUT"
mount --move /checkout "/host$CHECKOUT"
cp -a /class /host/tmp/class
exec switch_root /host /usr/bin/setsid --fork --wait /bin/bash "$CHECKOUT/grader_tests/sandbox/older_linux/guest.sh"
