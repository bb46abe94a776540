"""Contexts for other programs to call."""
