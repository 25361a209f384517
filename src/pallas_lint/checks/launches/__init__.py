"""Rules on how a launch, its specs and its kernel fit together."""
