"""Line breaks that do not end a sentence, because entities run over them, as addresses do."""

_SHORT_LINE = 40  # characters


def break_rules(above: str, line: str, empty_lines: int) -> tuple[str, str]:
    """The names of the two rules that would join a line to the text above it. Neither is blank.

    "w w"        a letter or digit (w) on both sides of the break; a mark stands for itself
    "a 0 short"  a small letter (a) before it and a digit (0) after it, below a short line

    With an empty line between them, the names end in "gap".
    """
    above, line = above.strip(), line.lstrip()
    sides = above[-1], line[0]
    gap = " gap" * bool(empty_lines)
    broad = " ".join("w" if side.isalnum() else side for side in sides)
    narrow = " ".join([*map(_kind, sides), "short" if len(above) < _SHORT_LINE else "long"])
    return broad + gap, narrow + gap


def _kind(character: str) -> str:
    if character.isalpha():
        return "A" if character.isupper() else "a"
    return "0" if character.isalnum() else character
