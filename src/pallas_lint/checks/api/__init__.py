"""Rules for names and arguments across JAX versions (PAL6xx)."""
