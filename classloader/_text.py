"""Wording that the terminal, the notebook and exception notes share."""


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal would obey or could not encode shown as an escape."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def count(number: int, noun: str) -> str:
    """As in "1 class" and "1,200 classes"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def abridged(items: list[str], limit: int) -> list[str]:
    """At most `limit` items, the last of which says how many were left out."""
    return items if len(items) <= limit else [*items[: limit - 1], f"and {len(items) - limit + 1:,} more"]
