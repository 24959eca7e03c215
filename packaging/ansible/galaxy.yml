---
namespace: onionctl
name: onionctl
version: 0.1.0
description: Tor onion services with chosen address prefixes
repository: ""
readme: README.md
authors:
  - The onionctl authors
license:
  - MIT
tags:
  - networking
  - security
build_ignore:
  - setup.cfg
