"""Runs the tests of the named agents, several agents at a time. `.ci/agents` calls it."""

from __future__ import annotations

import argparse
import io
import os
import sys
import time
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import AGENTS

# Names that stand for several of `AGENTS`.
GROUPS = {"opencode": ["opencode-1", "opencode-2"]}


def each_test(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for item in suite:
        yield from each_test(item) if isinstance(item, unittest.TestSuite) else [item]


def select(names: list[str], patterns: list[str]) -> dict[str, list[unittest.TestCase]]:
    """The tests that match, for each of the named agents that has some."""
    loader = unittest.TestLoader()
    loader.testNamePatterns = [it if "*" in it else f"*{it}*" for it in patterns] or None
    found = list(each_test(loader.discover(str(Path(__file__).parent))))
    if loader.errors:
        sys.exit("\n".join(loader.errors))
    tests = {}
    agent_of = {play: agent for agent, play in AGENTS.items()}
    for test in found:
        agent = agent_of.get(getattr(test, "play", None))
        if agent is None:
            sys.exit(f"{test.id()} names no agent: give its class a `play` from harness.py")
        tests.setdefault(agent, []).append(test)
    wanted = [agent for name in names or AGENTS for agent in GROUPS.get(name, [name])]
    return {agent: tests[agent] for agent in wanted if agent in tests}


def run(agent: str, tests: list[unittest.TestCase], is_alone: bool) -> bool:
    # Reports that are made at the same time would be mixed up, so each is printed whole.
    report = sys.stderr if is_alone else io.StringIO()
    started = time.monotonic()
    result = unittest.TextTestRunner(report, verbosity=2).run(unittest.TestSuite(tests))
    took = f"== {agent} took {time.monotonic() - started:.0f} s"
    print(took if is_alone else report.getvalue() + took, file=sys.stderr)
    return result.wasSuccessful()


def main() -> None:
    parser = argparse.ArgumentParser(prog=".ci/agents")
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=", ".join([*AGENTS, *GROUPS]))
    parser.add_argument("-k", action="append", default=[], metavar="PATTERN", help="as in unittest")
    parser.add_argument("--needs", action="store_true", help="only print what must be installed")
    options = parser.parse_intermixed_args()
    if unknown := set(options.agents) - {*AGENTS, *GROUPS}:
        parser.error(f"no agent is called {min(unknown)}: choose from {', '.join(AGENTS)}")
    selected = select(options.agents, options.k)
    if not selected:
        parser.error("no test matches")

    if options.needs:
        tests = [test for tests in selected.values() for test in tests]
        print(*selected, *{need for test in tests for need in getattr(test, "needs", ())})
        return
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = {it: pool.submit(run, it, selected[it], len(selected) == 1) for it in selected}
    if failed := [agent for agent, passed in runs.items() if not passed.result()]:
        sys.exit(f"failed in {', '.join(failed)}")


if __name__ == "__main__":
    main()
