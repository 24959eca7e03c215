#!/bin/bash
# Builds a Debian root in the folder $1 with the packages $2 (a,b,c), unless it is there already.
# The release and the mirrors are the host's.
set -euo pipefail
root=$1 packages=$2
mkdir -p "$(dirname "$root")"
exec 9>"$root.lock"
flock 9
[ ! -d "$root" ] || exit 0

# shellcheck source=/dev/null
release=$(. /etc/os-release && echo "$VERSION_CODENAME")
mirrors() {
	# shellcheck disable=SC2016 # these are apt's variables
	apt-get indextargets --format '$(ORIGIN) $(REPO_URI) $(RELEASE)' |
		awk -v release="$release" '$1 == "Debian" && ($3 == release || $3 == release "-security") {print "deb", $2, $3, "main"}' |
		sort -u
}
[ -n "$(mirrors)" ] || apt-get update -qq
mapfile -t sources < <(mirrors)
[ ${#sources[@]} -gt 0 ] || { echo "apt knows no Debian mirror for $release" >&2; exit 1; }

rm -rf --one-file-system "$root.new"
# mmdebstrap starts no daemon. Its mounts end with the namespace, even if it is killed.
# shellcheck disable=SC2016 # a hook's $1 is the root
unshare --mount mmdebstrap --quiet --mode=root --variant=apt --include="$packages" \
	--dpkgopt=force-unsafe-io \
	--customize-hook='chroot "$1" sh -c "cd /srv && apt-get download -qq tor && mv tor_*.deb tor.deb"' \
	--customize-hook='chroot "$1" systemctl disable ssh.service apt-daily.timer apt-daily-upgrade.timer' \
	"$release" "$root.new" "${sources[@]}"
mv "$root.new" "$root"
