---
- name: Copy the package
  ansible.builtin.copy:
    src: "{{ onionctl_package }}"
    dest: /var/cache/onionctl/
    mode: "0644"
    directory_mode: "0700"
  diff: false
  register: onionctl_copy

- name: Install the copied package
  when: not (ansible_check_mode and onionctl_copy is changed)
  vars:
    onionctl_copied: /var/cache/onionctl/{{ onionctl_package | basename }}
  block:
    - name: Install the deb
      ansible.builtin.apt:
        deb: "{{ onionctl_copied }}"
        install_recommends: false
      when: onionctl_package.endswith('.deb')

    - name: Install the rpm
      ansible.builtin.dnf:
        name: "{{ onionctl_copied }}"
        install_weak_deps: false
        disable_gpg_check: true # it is unsigned, and came from the controller
      when: not onionctl_package.endswith('.deb')

- name: Look for the program
  ansible.builtin.stat:
    path: /usr/bin/onionctl
    get_checksum: false
  register: onionctl_program
