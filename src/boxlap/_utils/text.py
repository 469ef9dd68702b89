"""Display of a caller's strings in a table or a drawing."""

from unicodedata import category, east_asian_width

_JOINERS = "\u200c\u200d"  # Persian, the Indic scripts and emoji require these characters.


def escape_unprintable(text: str) -> str:
    """Return `text` on one line, with each control character replaced by its escape sequence."""
    if text.isprintable():
        return text
    return "".join(
        character
        if character.isprintable() or character in _JOINERS or category(character) == "Zs"
        else ascii(character)[1:-1]
        for character in text
    )


def measure_text_width(text: str) -> int:
    """Return the number of columns that `text` occupies in a monospace font."""
    if text.isascii():
        return len(text)
    return sum(
        2 if east_asian_width(character) in "WF" else 1
        for character in text
        if category(character) not in ("Mn", "Cf")
    )
