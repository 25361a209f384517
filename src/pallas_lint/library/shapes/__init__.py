"""The shape rules of `jnp`, `lax` and the like: each gives the type of a result, leaves it unknown, or refuses."""
