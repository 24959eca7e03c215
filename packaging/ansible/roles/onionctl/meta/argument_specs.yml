---
argument_specs:
  main:
    short_description: Install onionctl and run Tor onion services with it
    description:
      - Sets the fact C(onionctl_addresses), which holds each service's address by its name.
    options:
      onionctl_services:
        description: The services, as in onionctl.yaml(5). Those that are left out are taken out of torrc.
        type: list
        elements: raw
        required: true
      onionctl_settings:
        description: The other keys of the configuration, such as C(search) and C(validate).
        type: dict
        default: {}
      onionctl_package:
        description: A deb or an rpm on the controller to install. If empty, onionctl must be installed already.
        type: str
        default: ""
      onionctl_install_tor:
        description: Whether to install the distribution's tor package.
        type: bool
        default: true
      onionctl_instance:
        description: The NAME of an existing C(tor@NAME). If empty, the host's main Tor.
        type: str
        default: ""
      onionctl_async:
        description: Seconds that the search may take under C(async). With 0 it runs over the open connection.
        type: int
        default: 0
      onionctl_poll:
        description: Seconds between looks at a search under C(async).
        type: int
        default: 15
      onionctl_metrics:
        description: Whether to run the timer that writes Prometheus text.
        type: bool
        default: false
