"""Rules on operations with arrays and Refs."""
