"""Measurements. Each module prints Markdown tables; docs/figures.md has the current ones."""
