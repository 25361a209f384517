"""The kernel IR: types, buffers, operations and regions. It is plain data, which the interpreter builds and rules read."""
