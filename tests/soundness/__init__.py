"""Generates small Pallas programs, right and wrong, and holds the linter's findings in them against real JAX."""
