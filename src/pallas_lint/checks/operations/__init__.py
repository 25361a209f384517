"""What the rules on operations that a backend cannot lower have in common."""
