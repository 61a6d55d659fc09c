"""A file written again in its own format, with other texts and nothing else changed."""
