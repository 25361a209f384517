"""The parts of `generate_api_table.py`."""
