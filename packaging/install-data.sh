#!/bin/bash
# Installs all but the binary under $DESTDIR$PREFIX. The Makefile runs it, and gives it VERSION,
# SOURCE_DATE_EPOCH, MD2MAN, and in ONIONCTL a binary that runs here.
set -euo pipefail
umask 022
root=$DESTDIR$PREFIX

# put FILE writes its input below the prefix.
put() {
	mkdir -p "$(dirname "$root/$1")"
	cat >"$root/$1"
}

# Files name their neighbours as the packages place them.
relocate() {
	local line path
	while IFS= read -r line; do
		for path in {bin,share,share/doc}/onionctl; do
			line=${line//"/usr/$path"/"$PREFIX/$path"}
		done
		printf '%s\n' "$line"
	done
}

# man_page NAME SECTION converts Markdown.
man_page() {
	local date
	date=$(date -u -d "@$SOURCE_DATE_EPOCH" +%F)
	{
		printf '%% "%s" "%s" "%s" "onionctl %s"\n\n' "${1^^}" "$2" "$date" "$VERSION"
		cat
	} | "$MD2MAN" | gzip -9n | put "share/man/man$2/$1.$2.gz"
}

(cd systemd && find -L . -type f \( -name '*.service' -o -name '*.timer' -o -name '*.conf' \)) | while read -r unit; do
	relocate <"systemd/$unit" | put "lib/systemd/system/$unit"
done
# The timers serve as templates as they are, but systemd takes no link from one kind to the other.
for timer in onionctl onionctl-status; do
	put "lib/systemd/system/$timer@.timer" <"systemd/$timer.timer"
done

relocate <packaging/onionctl.yaml | put share/onionctl/onionctl.yaml
put share/onionctl/onionctl.schema.json <packaging/onionctl.schema.json

"$ONIONCTL" completion bash | put share/bash-completion/completions/onionctl
"$ONIONCTL" completion zsh | put share/zsh/site-functions/_onionctl
"$ONIONCTL" completion fish | put share/fish/vendor_completions.d/onionctl.fish

commands=$(env -u ONIONCTL_CONFIG CGO_ENABLED=0 go run -trimpath -tags manual ./cmd/onionctl)
page=$(relocate <packaging/onionctl.1.md)
printf '%s\n' "${page/<!-- commands -->/"$commands"}" | man_page onionctl 1
{
	printf '# NAME\n\nonionctl.yaml - configuration of onionctl\n\n# DESCRIPTION\n'
	sed -e 1d -e 's/^## \(.*\)/# \U\1/' -e 's|packaging/\(onionctl.schema.json\)|/usr/share/onionctl/\1|' docs/configuration.md |
		awk -f packaging/tables-to-lists.awk
	printf '\n# SEE ALSO\n\n**onionctl**(1), **tor**(1)\n'
} | relocate | man_page onionctl.yaml 5

printf '%s\n\nThe licences of the libraries in the program are in NOTICES, beside this file.\n' "$(<LICENSE)" |
	put share/doc/onionctl/copyright
packaging/notices.sh | put share/doc/onionctl/NOTICES
for page in docs/*.md; do
	put "share/doc/onionctl/${page#docs/}" <"$page"
done
