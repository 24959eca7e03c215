#!/bin/bash
# Installs those of the named Debian packages that are missing, and starts none of their daemons:
# a Tor started by its package would dial the public network.
set -euo pipefail

missing=()
for package in "$@"; do
	[ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
done
[ ${#missing[@]} -gt 0 ] || exit 0
if [ "$(id -u)" != 0 ]; then
	echo "installing ${missing[*]} needs root; asking sudo" >&2
	exec sudo "$0" "${missing[@]}"
fi

policy=/usr/sbin/policy-rc.d
if [ -e $policy ]; then
	mv $policy $policy.onionctl
	trap 'mv $policy.onionctl $policy' EXIT
else
	trap 'rm $policy' EXIT
fi
printf '#!/bin/sh\nexit 101\n' >$policy
chmod 755 $policy

apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=600 "${missing[@]}"
