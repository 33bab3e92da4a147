"""Confinement that a process applies to itself: one policy, and several ways to enforce it.

`ways` lists them, `confine` applies one, and `probe` shows whether it holds. See docs/security.md.
"""
