---
- name: Apply the configuration
  onionctl.onionctl.apply:
    path: /etc/onionctl/{{ onionctl_instance or 'onionctl' }}.yaml
    instance: "{{ onionctl_instance or omit }}"
    config: "{{ onionctl_settings | combine({'services': onionctl_services}) }}"
  async: "{{ 0 if ansible_check_mode else onionctl_async }}"
  poll: "{{ onionctl_poll }}"
  register: onionctl_result

- name: Keep the addresses for later tasks
  ansible.builtin.set_fact:
    onionctl_addresses: "{{ onionctl_result.addresses }}"

- name: Set up the timers
  vars:
    onionctl_timer: "{{ '@' ~ onionctl_instance if onionctl_instance else '' }}.timer"
  block:
    - name: Apply the configuration after each boot
      ansible.builtin.systemd:
        name: onionctl{{ onionctl_timer }}
        enabled: true

    - name: Write metrics, or stop writing them
      ansible.builtin.systemd:
        name: onionctl-status{{ onionctl_timer }}
        enabled: "{{ onionctl_metrics }}"
        state: "{{ 'started' if onionctl_metrics else 'stopped' }}"
