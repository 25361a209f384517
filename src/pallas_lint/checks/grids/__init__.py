"""Rules on grids, and on what their steps touch."""
