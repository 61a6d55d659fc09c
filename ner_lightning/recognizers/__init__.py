"""Anything that finds entities. No torch."""
