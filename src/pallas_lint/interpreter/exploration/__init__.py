"""Choosing the entry points and the paths to trace, within a budget."""
