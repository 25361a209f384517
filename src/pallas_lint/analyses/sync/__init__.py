"""Started and awaited copies, for the TPU's DMAs and the GPU's copies and barriers alike."""
