"""The parts of `generate_api.py`."""
