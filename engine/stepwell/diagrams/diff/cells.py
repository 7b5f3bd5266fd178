"""Mark the rows and cells in which a sheet differs from its old version."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace

from stepwell.diagrams.drawing.figure import Column, Sheet, SheetRow
from stepwell.diagrams.drawing.folding import OWN_WORDS


def mark_rows(sheet: Sheet, old: Sheet) -> None:
    """A removed row is put back where it was."""
    partners = _paired(old.rows, sheet.rows)
    news = {was: now for now, was in partners.items()}
    for row in sheet.rows:
        if row in partners:
            before, after = _values(partners[row]), _values(row)
            changed = (c for c in {**after, **before} if before.get(c) != after.get(c))
            row.was = {column: before.get(column, "") for column in changed}
            row.mark = "changed" if row.was else None
        else:
            row.mark = "added"
    place = 0
    for was in old.rows:
        if was in news:
            place = sheet.rows.index(news[was])
        else:
            sheet.rows.insert(place, replace(was, mark="removed"))
        place += 1


def _values(row: SheetRow) -> dict[Column, str]:
    """Without the words of its state, which only follow from these and from its neighbours'."""
    return {c: text for c, text in row.cells.items() if text and not c.is_key and c != OWN_WORDS}


def _names(row: SheetRow) -> Hashable:
    return tuple(key if isinstance(key, str) else None for key in row.keys)


def _paired(olds: list[SheetRow], news: list[SheetRow]) -> dict[SheetRow, SheetRow]:
    """An item of a list is known by its values, or else by the unchanged item before it."""
    partners: dict[SheetRow, SheetRow] = {}

    def pair(likeness: Callable[[SheetRow], Hashable]) -> None:
        taken = set(partners.values())
        free: dict[Hashable, list[SheetRow]] = defaultdict(list)
        for was in olds:
            free[likeness(was)] += [was] * (was not in taken)
        for now in news:
            if now not in partners and (alike := free[likeness(now)]):
                partners[now] = alike.pop(0)

    pair(lambda row: (_names(row), *_values(row).items()))
    unchanged, follows = partners | {was: was for was in partners.values()}, {}
    for rows in (olds, news):
        last = None
        for row in rows:
            follows[row] = last = unchanged.get(row, last)
    pair(lambda row: (_names(row), follows[row] if isinstance(row.keys[-1], int) else None))
    return partners
