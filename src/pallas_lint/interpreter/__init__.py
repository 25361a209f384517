"""Python's semantics over libcst, with symbolic values: entry points, paths and budgets."""
