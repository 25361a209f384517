"""What follows from a finished trace, for several rules to share."""
