"""Turns of phrase that the sentences of several passes share."""


def counted(number: int, noun: str) -> str:
    """Such as "1 edit" or "3 edits"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def first_few(shown: list[str], total: int) -> str:
    """The start of a list of `total` names, such as "%a, %b and 5 more"."""
    listed = ", ".join(shown)
    return f"{listed} and {total - len(shown)} more" if total > len(shown) else listed
