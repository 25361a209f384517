"""Unknown values, the algebra of sizes, and what a path knows of them."""
