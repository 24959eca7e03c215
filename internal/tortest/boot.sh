#!/bin/bash
# Becomes the systemd-nspawn of the machine $1, which boots the image $2 in the network namespace $4.
# Changes to the image are kept under the folder $3. Run it in a mount namespace of its own.
set -euo pipefail
name=$1 image=$2 dir=$3 namespace=$4

# A cgroup of its own, or two containers would share one.
for hierarchy in /sys/fs/cgroup{,/systemd,/unified}; do
	if [ -e "$hierarchy/cgroup.procs" ]; then
		mkdir -p "$hierarchy/$name"
		echo $$ >"$hierarchy/$name/cgroup.procs"
	fi
done

if [ ! -d "$dir/root/etc" ]; then
	mkdir -p "$dir"/{root,upper,work}
	# An overlay cannot keep its changes on every file system, on another overlay for one.
	mount -t overlay overlay -o "lowerdir=$image,upperdir=$dir/upper,workdir=$dir/work" "$dir/root" ||
		cp -a --reflink=auto "$image/." "$dir/root"
fi
# nspawn keeps its locks and mount points here, and expects a host that runs systemd to clear them.
mkdir -p /run/systemd
mount -t tmpfs tmpfs /run/systemd

exec systemd-nspawn --boot --directory="$dir/root" --machine="$name" --network-namespace-path="$namespace" \
	--register=no --keep-unit --link-journal=no --resolv-conf=off --timezone=off --console=read-only
