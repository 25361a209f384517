"""The ways in: the flake8 plugin and the command."""
