# Read by pack.sh, in the folder where the files are staged.
name: onionctl
arch: ${ARCH}
version: ${VERSION}
release: 1
section: net
priority: optional
maintainer: ${MAINTAINER}
license: MIT
description: |-
  Tor onion services with chosen address prefixes
  onionctl makes a host's Tor match a YAML list of onion services. It finds a
  key for each wanted prefix on a GPU or the CPU, installs it, patches torrc,
  and confirms the result through Tor's control port.
changelog: changelog.yaml
# A machine that only searches needs no Tor.
recommends: [tor]

overrides:
  deb:
    depends: [libc6]
    scripts:
      postinstall: packaging/deb/postinst.sh
      preremove: packaging/deb/prerm.sh
      postremove: packaging/deb/postrm.sh
  rpm:
    depends: [glibc, diffutils]
    scripts:
      postinstall: packaging/rpm/post.sh
      preremove: packaging/rpm/preun.sh
      postremove: packaging/rpm/postun.sh

rpm:
  buildhost: reproducible
  group: Applications/Internet

# This stays last: pack.sh adds the rpm's documents.
contents:
  - {src: "${ARCH}/onionctl", dst: /usr/bin/onionctl, expand: true, file_info: {mode: 0755}}
  - {dst: /etc/onionctl, type: dir}
  - {src: data/usr/share/onionctl/onionctl.yaml, dst: /etc/onionctl/onionctl.yaml, type: config|noreplace}
  - {src: data/usr/lib/systemd/system, dst: /usr/lib/systemd/system}
  - {src: data/usr/share/onionctl, dst: /usr/share/onionctl, type: tree}
  - {src: data/usr/share/man, dst: /usr/share/man, packager: deb}
  - {src: data/usr/share/doc/onionctl, dst: /usr/share/doc/onionctl, packager: deb}
  - {dst: /usr/share/doc/onionctl, type: dir, packager: rpm}
  - {src: data/usr/share/bash-completion, dst: /usr/share/bash-completion}
  - {src: data/usr/share/fish, dst: /usr/share/fish}
  - {src: data/usr/share/zsh/site-functions, dst: /usr/share/zsh/site-functions, packager: rpm}
  - {src: data/usr/share/zsh/site-functions, dst: /usr/share/zsh/vendor-completions, packager: deb}
  - {src: packaging/deb/lintian-overrides, dst: /usr/share/lintian/overrides/onionctl, packager: deb, file_info: {mode: 0644}}
