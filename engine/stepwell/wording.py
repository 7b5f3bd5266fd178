"""Phrases and layout that many messages share."""


def counted(count: float, noun: str) -> str:
    """As in "1 row" and "2,500 rows"."""
    return f"{count:,.10g} {noun}{'s' * (count != 1)}"


def width_of(text: str) -> int:
    """In a terminal's columns."""
    from rich.cells import cell_len  # which a program that only embeds the engine never needs

    return cell_len(text)


def padded(text: str, width: int, flush_right: bool = False) -> str:
    gap = " " * (width - width_of(text))
    return gap + text if flush_right else text + gap


def broken_to(text: str, width: int) -> list[str]:
    """Its lines, none wider than this."""
    from rich.console import Console
    from rich.text import Text

    return [line.plain.rstrip() for line in Text(" ".join(text.split())).wrap(Console(), width)]
