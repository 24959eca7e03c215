#!/bin/sh
# Keys and torrc stay, even on a purge.
set -e

if [ "$1" = purge ]; then
	deb-systemd-helper purge onionctl.timer >/dev/null || true
	rm -f "${DPKG_ROOT:-}"/etc/systemd/system/timers.target.wants/onionctl[@-]*.timer
	rm -rf "${DPKG_ROOT:-}/var/cache/onionctl" "${DPKG_ROOT:-}/var/lib/onionctl-metrics"
	if [ -d "${DPKG_ROOT:-}/var/lib/onionctl" ]; then
		echo "onionctl: the keys in /var/lib/onionctl are kept"
	fi
fi
if [ -z "${DPKG_ROOT:-}" ] && [ -d /run/systemd/system ]; then
	systemctl --system daemon-reload || true
fi
