"""Writing the tables in `src/pallas_lint/data` from JAX's releases."""
