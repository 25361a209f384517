"""Published packages with production kernels: what is found in them, and how much of them is understood."""
