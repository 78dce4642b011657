"""Make text from a log safe to show."""


def printable(text: str) -> str:
    """Spell out control characters, those that reorder text, and bytes that were not UTF-8."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def encodable(name: str) -> str:
    """A file's name, with any bytes that were not UTF-8 spelled as `printable` does."""
    return name.encode(errors="backslashreplace").decode()
