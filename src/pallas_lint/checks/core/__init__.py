"""Rules that hold on every backend (PAL2xx)."""
