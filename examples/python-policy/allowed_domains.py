"""A policy in Python: the agent may fetch pages only from the domains in its settings.

`wit_world` and `componentize_py_types` are what componentize-py generates from hook.wit.
"""

import json
from urllib.parse import urlsplit

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import types

NAME = "allowed-domains"


class Policies(exports.Policies):
    def describe(self) -> list[types.Description]:
        return [
            types.Description(
                name=NAME,
                summary="Lets the agent fetch pages only from known domains",
                events=["PreToolUse"],
                matcher="WebFetch",
                needs=types.Grants(approve=False, rewrite=False, clock=False, read=[], env=[]),
            )
        ]

    def warm_up(self) -> None:
        """Nothing to do: componentize-py snapshots the interpreter with this module imported."""

    def check(self, policy: str | None, settings: str) -> None:
        read_domains(policy, settings)

    def judge(self, policy: str | None, settings: str, input: types.Input) -> types.Output:
        domains = read_domains(policy, settings)
        decision: types.Decision = types.Decision_Pass()
        if isinstance(input.event, types.Event_PreToolUse):
            url = json.loads(input.event.value.input).get("url")
            if url is not None and not is_allowed(url, domains):
                decision = types.Decision_Block(f"Fetch pages only from {', '.join(domains)}.")
        return types.Output(decision, rule=None, context=None, warning=None, note=None)


def is_allowed(url: str, domains: list[str]) -> bool:
    # A browser ends the host at a backslash, and urlsplit does not.
    host = urlsplit(url.replace("\\", "/")).hostname or ""
    return any(host == domain or host.endswith(f".{domain}") for domain in domains)


def read_domains(policy: str | None, settings: str) -> list[str]:
    """Raising `Err` returns the contract's error, which hookbox shows to the user."""
    if policy not in (None, NAME):
        raise Err(f"no policy is named `{policy}`; there is only {NAME}")
    table = json.loads(settings)
    domains = table.pop("domains", None)
    if table:
        raise Err(f"unknown setting `{next(iter(table))}`: the only one is `domains`")
    if not isinstance(domains, list) or not all(isinstance(name, str) for name in domains):
        raise Err("setting `domains`: expected a list of names")
    return [name.lower() for name in domains]
