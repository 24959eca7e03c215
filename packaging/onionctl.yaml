# yaml-language-server: $schema=/usr/share/onionctl/onionctl.schema.json
#
# The onion services of this host; "man onionctl.yaml" has every key. After an edit:
#
#   onionctl plan               shows what would change
#   systemctl start onionctl    makes the change
#   onionctl status             shows the addresses
#
# Replace the next line with a list like the one below it.
services: []

#services:
#  - name: blog          # ties the service to its key: a new name means a new address
#    prefix: blog        # a-z and 2-7; each character makes the search 32 times as long
#    ports: [80:8080]    # port 80 of the address leads to 127.0.0.1:8080

#search:
#  engine: auto          # the GPU if there is one, or else the CPU
#  timeout: 6h

#validate: published     # how far a new service must get: loaded, published or reachable
