"""Rules for kernels that run on a SparseCore."""
