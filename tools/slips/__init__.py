"""Everyday slips in production kernels: their kinds, the calls that give those kernels sizes, and JAX's verdicts."""
