---
onionctl_package: ""
onionctl_install_tor: true
onionctl_instance: ""
onionctl_settings: {}
onionctl_async: 0
onionctl_poll: 15
onionctl_metrics: false
