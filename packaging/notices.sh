#!/bin/bash
# Prints the licences of everything that is linked into onionctl.
set -euo pipefail
shopt -s nullglob

echo 'onionctl contains the following software.'
{
	echo "the Go standard library|$(go env GOROOT)"
	CGO_ENABLED=0 GOOS=linux go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}|{{.Dir}}{{end}}{{end}}' ./cmd/onionctl |
		LC_ALL=C sort -u
} | while IFS='|' read -r name dir; do
	files=("$dir"/{LICEN[CS]E,COPYING,NOTICE,PATENTS}*)
	# Distributions move Go's own licence away; x/sys carries the same text.
	if [ ${#files[@]} = 0 ] && [[ $name = "the Go "* ]]; then
		files=("$(go list -m -f '{{.Dir}}' golang.org/x/sys)"/LICENSE)
	fi
	[ ${#files[@]} -gt 0 ] || { echo "$name has no licence file" >&2; exit 1; }
	printf '\n==== %s ====\n\n' "$name"
	cat "${files[@]}"
done
