"""Rules on conditions and loops."""
