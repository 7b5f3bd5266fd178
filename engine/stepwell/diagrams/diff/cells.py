"""Mark the rows and cells in which a sheet differs from its old version."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

from stepwell.diagrams.diff.values import pair_up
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
    before, after = ({r: (_names(r), *_values(r).items()) for r in rows} for rows in (olds, news))
    pair_up(before, after, partners)
    unchanged = partners | {was: was for was in partners.values()}

    def places(rows: list[SheetRow]) -> Iterator[tuple[SheetRow, Hashable]]:
        last = None
        for row in rows:
            last = unchanged.get(row, last)
            yield row, (_names(row), last if isinstance(row.keys[-1], int) else None)

    pair_up(dict(places(olds)), dict(places(news)), partners)
    return partners
