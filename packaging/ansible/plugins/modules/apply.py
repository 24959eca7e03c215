#!/usr/bin/python
# Copyright (c) 2026 The onionctl authors
# SPDX-License-Identifier: MIT
"""Runs onionctl's plan or apply, and hands on what it says."""

from __future__ import annotations

import json
import os
from typing import Any, Iterator

from ansible.module_utils.basic import AnsibleModule

DOCUMENTATION = r"""
module: apply
short_description: Make a host's Tor match a list of onion services
description:
  - Runs C(onionctl apply), or C(onionctl plan) in check mode. Keys are made on the host and stay there.
  - A long search can run under C(async).
author: The onionctl authors
options:
  config:
    description:
      - The whole configuration, as in onionctl.yaml(5). It is checked, and then written to I(path).
      - Without it, the file is applied as it is.
    type: dict
  path:
    description: The configuration file on the host.
    type: path
    default: /etc/onionctl/onionctl.yaml
  instance:
    description: The NAME of Debian's C(tor@NAME).
    type: str
  executable:
    description: The onionctl program.
    type: path
    default: onionctl
attributes:
  check_mode:
    description: Plans the given configuration without writing it, and starts no search.
    support: full
  diff_mode:
    description: Shows the changes to the configuration and to torrc.
    support: full
"""

EXAMPLES = r"""
- name: Run a blog
  onionctl.onionctl.apply:
    config:
      services:
        - {name: blog, prefix: "blog", ports: ["80:8080"]}
  register: onions

- name: Show its address
  ansible.builtin.debug:
    var: onions.addresses.blog
"""

RETURN = r"""
addresses:
  description: Each service's address by its name. One that has no key yet is left out.
  returned: always
  type: dict
services:
  description: The services as C(onionctl --json) reports them.
  returned: always
  type: list
  elements: dict
rc:
  description: The exit status of onionctl. After 75, time ran out or the lock was held, so try again.
  returned: when onionctl fails
  type: int
"""

Json = dict[str, Any]

WARNING = "warning: "

# YAML 1.1 reads 22:22 as 1342, in base 60. A number above this may have been such a pair.
HIGHEST_BARE_PORT = 1023


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def misread_values(config: Json) -> Iterator[str]:
    """Names the values whose spelling Ansible's YAML reader may have lost."""
    for number, service in enumerate(listed(config.get("services")), 1):
        if not isinstance(service, dict):
            continue
        for key in ("name", "prefix"):
            for value in listed(service.get(key, [])):
                if value is None or isinstance(value, (bool, float)):
                    yield f"service {number}: quote the {key}, which Ansible read as {json.dumps(value)}"
        for port in listed(service.get("ports", [])):
            if isinstance(port, int) and port > HIGHEST_BARE_PORT:
                yield f"service {number}: quote the port that Ansible read as {port}; it reads 22:22 as 1342"


def read_if_present(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return None


class UnloggedModule(AnsibleModule):  # type: ignore[misc]  # Ansible ships no types
    """Keeps its arguments out of the host's journal. With no_log, prefixes would be starred out of addresses."""

    def log(self, msg: str, log_args: Json | None = None) -> None:
        pass


class Task:
    """One run of the module."""

    def __init__(self, module: AnsibleModule) -> None:
        self.module = module
        self.path: str = module.params["path"]
        self.result: Json = {"changed": False, "addresses": {}, "services": [], "diff": []}
        # Ansible would echo the configuration, with any password or wrongly pasted key in it.
        self.result["invocation"] = {"module_args": {**module.params, "config": "(not shown)"}}

    def fail(self, message: str, **more: Any) -> None:
        self.module.fail_json(msg=message, **self.result, **more)

    def onionctl(self, command: str, *arguments: str) -> Json:
        """Returns the command's JSON, which holds "error" if it failed."""
        program = self.module.params["executable"]
        found = self.module.get_bin_path(program)
        if not found:
            self.fail(f"{program} is not installed on the host")
        argv = [found, command, "--json", f"--config={self.path}", *arguments]
        if self.module.params["instance"]:
            argv.append(f"--instance={self.module.params['instance']}")
        status, stdout, stderr = self.module.run_command(argv, expand_user_and_vars=False)
        for line in stderr.splitlines():
            if line.startswith(WARNING):
                self.module.warn(line.removeprefix(WARNING))
        try:
            answer: Json = json.loads(stdout)
        except ValueError:
            return {"error": f"onionctl {command} gave no result: {stderr}", "exit_code": status}
        return answer

    def succeeded(self, answer: Json) -> Json:
        if "error" in answer:
            self.fail(answer["error"], rc=answer["exit_code"])
        return answer

    def stage(self, config: Json) -> str | None:
        """Returns a checked draft of the configuration file, or None if the file holds it already."""
        misread = list(misread_values(config))
        if misread:
            self.fail("\n".join(misread))
        # JSON is YAML in which text stays text, and needs no library on the host.
        text = json.dumps(config, indent=2, sort_keys=True, ensure_ascii=False)
        content = f"# Written by Ansible.\n{text}\n".encode()
        old = read_if_present(self.path)
        if old == content:
            return None
        draft = os.path.join(self.module.tmpdir, "onionctl.yaml")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
        # Both sides are shown as "check" prints them, which is without passwords.
        after = self.succeeded(self.onionctl("check", f"--draft={draft}"))
        before = {} if old is None else self.onionctl("check")
        self.result["diff"].append({
            "before_header": self.path, "before": json.dumps(before, indent=2) + "\n",
            "after_header": self.path, "after": json.dumps(after, indent=2) + "\n",
        })
        return draft

    def install(self, draft: str) -> None:
        self.module.atomic_move(draft, self.path)
        self.module.set_mode_if_different(self.path, 0o600, False)

    def run(self) -> None:
        config = self.module.params["config"]
        draft = None if config is None else self.stage(config)
        if self.module.check_mode:
            answer = self.onionctl("plan", *([f"--draft={draft}"] if draft else []))
        else:
            if draft:
                self.install(draft)
            answer = self.onionctl("apply")

        if answer.get("diff"):
            self.result["diff"].append({"prepared": answer["diff"]})
        services = answer.get("services") or []
        self.result.update(
            changed=bool(draft or answer.get("changed")),
            services=services,
            addresses={service["name"]: service["address"] for service in services if service.get("address")},
        )
        if not self.module._diff:
            del self.result["diff"]
        self.succeeded(answer)
        self.module.exit_json(**self.result)


def main() -> None:
    module = UnloggedModule(
        argument_spec={
            "config": {"type": "dict"},
            "path": {"type": "path", "default": "/etc/onionctl/onionctl.yaml"},
            "instance": {"type": "str"},
            "executable": {"type": "path", "default": "onionctl"},
        },
        supports_check_mode=True,
    )
    Task(module).run()


if __name__ == "__main__":
    main()
