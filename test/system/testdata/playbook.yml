---
- name: Run onion services
  hosts: all
  gather_facts: false
  roles:
    - onionctl.onionctl.onionctl
  tasks:
    - name: Use the addresses
      ansible.builtin.debug:
        msg: "the blog is at {{ onionctl_addresses.blog | default('no address yet') }}"
