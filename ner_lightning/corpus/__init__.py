"""Labelled text: its types, readers, writers and checks. No torch."""
