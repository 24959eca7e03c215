#!/bin/bash
# Makes the deb, the rpm and the archive of the architecture $2 in the folder $1/.., from the binary
# $1/$2/onionctl and the files under $1/data. The Makefile gives it VERSION, SOURCE_DATE_EPOCH,
# MAINTAINER and NFPM.
set -euo pipefail
umask 022
checkout=$PWD
export ARCH=$2
cd "$1"

# Packages must have a changelog; the history itself is in git.
cat >changelog.yaml <<END
- semver: "$VERSION-1"
  date: $(date -u -d "@$SOURCE_DATE_EPOCH" +%FT%TZ)
  packager: '${MAINTAINER//\'/\'\'}'
  deb: {urgency: medium, distributions: [stable]}
  changes: [{note: "Package onionctl $VERSION."}]
END
find data -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
# nfpm takes every path from the working directory.
ln -sfn "$checkout/packaging" packaging
{
	cat packaging/nfpm.yaml
	# An entry of the type "doc" can name only one file.
	find data/usr/share/{doc,man} -type f -printf '  - {src: "%p", dst: "%p", type: doc}\n' | sed 's|dst: "data|dst: "|'
} >nfpm.yaml
for format in deb rpm; do
	"$NFPM" package --packager $format --target ..
done

name=onionctl-$VERSION-linux-$ARCH
cp -r data/usr "$name"
install -D "$ARCH/onionctl" "$name/bin/onionctl"
tar --create --sort=name --owner=0 --group=0 --numeric-owner --mode=a-s --mtime="@$SOURCE_DATE_EPOCH" "$name" |
	gzip -n >"../$name.tar.gz"
