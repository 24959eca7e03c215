---
galaxy_info:
  author: The onionctl authors
  description: Installs onionctl and runs Tor onion services with it
  license: MIT
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
      versions: [all]
dependencies: []
