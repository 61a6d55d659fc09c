"""What a run trains on. Start with `prepare.py`."""
