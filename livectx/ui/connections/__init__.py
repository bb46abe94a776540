"""Connections and environments on the pages."""
