"""The rules, and the machinery that runs them over the model."""
