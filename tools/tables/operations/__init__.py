"""The parts of `generate_operations.py`."""
