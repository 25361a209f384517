"""Tables of facts about JAX and devices, and their loaders."""
