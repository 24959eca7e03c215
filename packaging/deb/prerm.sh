#!/bin/sh
# An upgrade leaves a running search alone.
set -e

if [ "$1" = remove ] && [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
	deb-systemd-invoke stop 'onionctl.*' 'onionctl@*' 'onionctl-status*' || true
fi
