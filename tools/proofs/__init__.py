"""Holding fixtures and findings against real JAX."""
