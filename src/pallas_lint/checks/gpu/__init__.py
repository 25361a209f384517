"""Rules for Mosaic GPU kernels (PAL4xx)."""
