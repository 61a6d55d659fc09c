"""Files to documents and back. `detection.py` lists the formats. No torch."""
