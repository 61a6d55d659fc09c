"""Tables with a token on each row."""
