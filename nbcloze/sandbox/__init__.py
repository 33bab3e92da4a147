"""Confinement that a process applies to itself, with no privilege: see docs/security.md."""
