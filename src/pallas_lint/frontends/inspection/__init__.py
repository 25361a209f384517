"""What the linter understood of each launch and value, as plain data for `inspect` and for an editor."""
