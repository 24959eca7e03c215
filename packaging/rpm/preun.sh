#!/bin/sh
# An upgrade leaves a running search alone. Keys and torrc always stay.
if [ "$1" = 0 ]; then
	systemctl --quiet --no-reload disable onionctl.timer onionctl@.timer onionctl-status.timer onionctl-status@.timer || true
	if [ -d /run/systemd/system ]; then
		systemctl stop 'onionctl.*' 'onionctl@*' 'onionctl-status*' || true
	fi
fi
