"""What the files around a module say about it."""
