"""The kernel IR: types, buffers, operations and regions. The interpreter builds it, and rules read it."""
