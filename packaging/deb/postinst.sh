#!/bin/sh
# Enables the boot timer, unless it was turned off, and starts nothing: that could begin a search.
set -e

if deb-systemd-helper --quiet was-enabled onionctl.timer; then
	deb-systemd-helper enable onionctl.timer >/dev/null || true
else
	deb-systemd-helper update-state onionctl.timer >/dev/null || true
fi
if [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
	systemctl --system daemon-reload || true
fi
