#!/bin/bash
# Usage: killed-halfway.sh MARK HITS ONIONCTL
# Runs a worker. The first time, when the folder MARK does not exist yet, the worker is killed as
# soon as the host has HITS hits of it, whatever the speed of the machine.
set -u
mark=$1 hits=$2 onionctl=$3

relay() {
	while IFS= read -r line; do
		printf '%s\n' "$line"
		if [[ $line == *'"hit"'* ]] && ((--hits == 0)); then
			kill -KILL $$
			return
		fi
	done
}

if mkdir "$mark" 2>/dev/null; then
	exec > >(relay)
fi
exec "$onionctl" worker --engine cpu --threads 1
