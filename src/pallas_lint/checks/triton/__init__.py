"""Rules for Triton kernels (PAL5xx)."""
