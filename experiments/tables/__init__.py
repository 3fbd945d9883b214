"""Measures and tables, from records."""
