#!/bin/sh
# Enables the boot timer on a first installation, and starts nothing: that could begin a search.
if [ "$1" = 1 ]; then
	systemctl --quiet --no-reload enable onionctl.timer || true
fi
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload || true
fi
