"""Unsaved work on a context, kept in the workspace until it is saved or discarded."""
