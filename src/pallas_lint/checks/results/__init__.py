"""Rules on what the outputs hold in the end."""
