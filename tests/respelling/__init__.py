"""Rewrites of a program that leave its meaning alone."""
