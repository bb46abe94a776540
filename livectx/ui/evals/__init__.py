"""The Evals page, and its pieces on other pages."""
