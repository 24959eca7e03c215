#!/bin/bash
# Waits for the end of its input, that is for the test binary to exit, then removes what that left:
# the network namespaces and cgroups named after the folder $1, their processes, and the folder.
set -u
shopt -s nullglob
scratch=$1
run=$(basename "$scratch")
cat >/dev/null

for path in /run/netns/"$run"-*; do
	for _ in $(seq 100); do
		mapfile -t pids < <(ip netns pids "${path##*/}")
		[ ${#pids[@]} -gt 0 ] || break
		kill -KILL "${pids[@]}"
		sleep 0.1
	done
	ip netns delete "${path##*/}"
done
for cgroup in /sys/fs/cgroup/{,systemd/,unified/}"$run"-*; do
	for _ in $(seq 100); do
		find "$cgroup" -depth -type d -exec rmdir {} + && break
		sleep 0.1
	done
done
rm -rf --one-file-system "$scratch"
