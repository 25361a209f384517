"""Rules for the recorded JAX errors (PAL1xx)."""
