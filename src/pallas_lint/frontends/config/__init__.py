"""The settings that apply to a file: where they are, what they say, and which rules and paths they choose."""
