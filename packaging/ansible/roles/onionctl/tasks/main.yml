---
- name: Install Tor
  ansible.builtin.package:
    name: tor
  register: onionctl_tor_installation
  when: onionctl_install_tor

- name: Install onionctl
  ansible.builtin.include_tasks: install.yml
  when: onionctl_package | length > 0

- name: Start with no addresses
  ansible.builtin.set_fact:
    onionctl_addresses: {}

# Check mode cannot ask a program that it has only pretended to install.
- name: Provision the services # noqa: no-handler
  ansible.builtin.include_tasks: provision.yml
  when: >-
    not ansible_check_mode
    or not (onionctl_tor_installation is changed or not onionctl_program.stat.exists | default(true))
