"""Rules for TPU kernels (PAL3xx)."""
