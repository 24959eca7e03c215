#!/bin/bash
# Usage: tapped.sh DIR NUMBER ONIONCTL
# Runs worker 0 or 1, and keeps its environment, input and output in DIR/tapNUMBER.*.
# Hits are held back until both workers have points, so that neither can finish the search alone.
set -u
dir=$1 tap=$1/tap$2 onionctl=$3

env >"$tap.env"
tee "$tap.in" | "$onionctl" worker --engine cpu --threads 1 | while IFS= read -r line; do
	printf '%s\n' "$line" >>"$tap.out"
	printf '%s\n' "$line"
	until grep -qs points "$dir/tap0.in" && grep -qs points "$dir/tap1.in"; do
		sleep 0.01
	done
done
