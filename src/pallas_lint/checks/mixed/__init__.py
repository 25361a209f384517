"""Rules that are numbered with one backend, and hold on a second too."""
