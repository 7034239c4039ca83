"""Runs the real agents against a scripted model, with no account and no network.

Each agent's module has a `play`, which turns a `Scene` into a `Session` and its outcome into
`Played`. Tools, permissions and hooks are the agent's own, so a run shows what a hook really does.
"""
