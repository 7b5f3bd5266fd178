"""A sheet as one of Graphviz's HTML-like tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from stepwell.diagrams.drawing.figure import Column, Sheet, SheetRow
from stepwell.diagrams.drawing.labels import Cell, Text, td, width_of
from stepwell.diagrams.drawing.palette import Heat, Palette

_PADDING = 4
_SHELF = 760  # points
_NARROWEST = 12  # characters in a column


def stacked(grids: Sequence[Grid], notes: str) -> str:
    """One label of them all. Narrow tables stand side by side, and the notes come last."""
    shelves: list[list[Grid]] = []
    for grid in grids:
        shelf = [*shelves[-1], grid] if shelves else []
        is_even = len({len(each.sheet.rows) // 3 for each in shelf}) == 1  # or one is stretched
        if not is_even or sum(each.width() for each in shelf) > _SHELF:
            shelves.append([])
        shelves[-1].append(grid)
    rows = [_frame([[grid.write() for grid in shelf]], 6) for shelf in shelves]
    return _frame([[label] for label in (*rows, notes) if label], 0)


def _frame(rows: Sequence[Sequence[str]], padding: int) -> str:
    body = "".join(
        f"\n<tr>{''.join(f'<td>{label[1:-1]}</td>' for label in row)}</tr>" for row in rows
    )
    return body and f'<<table border="0" cellspacing="0" cellpadding="{padding}">{body}\n</table>>'


class Grid:
    """`room` is the characters in a row. `below` runs across all the columns."""

    def __init__(self, sheet: Sheet, palette: Palette, room: int, below: Sequence[Cell]) -> None:
        self.sheet, self._palette, self._room = sheet, palette, room
        self._below = below
        self._columns = sheet.columns()
        self._heat = Heat(sheet.rows)
        self._texts = {
            row: [self._cell(row, before, column) for column in self._columns]
            for before, row in pairwise([None, *sheet.rows])
            if row
        }
        self._widest = self._widest_column()

    def width(self) -> int:
        """Roughly, in points."""
        columns = zip(*self._texts.values(), strict=True)
        texts = ([text for cell in column for text in cell] for column in columns)
        cells = sum(width_of(column, self._widest) + 4 * _PADDING for column in texts)
        return max(cells, 6 * min(len(self.sheet.about), 4 * _NARROWEST))

    def write(self) -> str:
        palette, sheet = self._palette, self.sheet
        title = Text(sheet.title, palette.ink, "b", 13)
        about = Text(sheet.about, palette.ink, is_prose=True)
        rows = [self._across(Cell([title, about][: 1 + bool(sheet.about)]))]
        if any(column.title not in ("", "value") for column in self._columns):
            heads = ([Text(c.title, palette.faint, "b")] for c in self._columns)
            rows.append(f"<tr>{''.join(td(head, self._widest) for head in heads)}</tr>")
        for before, row in pairwise([None, *sheet.rows]):
            if row:
                rows += ["<hr/>"] * (not before or before.keys[0] != row.keys[0])
                rows.append(f"<tr>{''.join(self._row(row))}</tr>")
        below = [self._across(cell) for cell in self._below if cell.texts]
        body = "\n".join([*rows, *["<hr/>"] * bool(below), *below])
        look = f'color="{palette.frame.line}" bgcolor="{palette.paper}" cellpadding="{_PADDING}"'
        return f'<<table border="1" cellborder="0" cellspacing="0" {look}>\n{body}\n</table>>'

    def _across(self, cell: Cell) -> str:
        columns = max(min(self.width() // 6, self._room), 4 * _NARROWEST)
        return f"<tr>{td(cell.texts, columns, cell.svg_id, colspan=len(self._columns))}</tr>"

    def _row(self, row: SheetRow) -> Iterator[str]:
        """Its first cell stands for its state."""
        palette = self._palette
        for place, (column, texts) in enumerate(zip(self._columns, self._texts[row], strict=True)):
            svg_id = f"box:{row.state}" if row.state and not place else ""
            fill = palette.state.fill if svg_id else palette.paper
            if row.count and not place:
                fill = palette.heat[self._heat.level(row.count)].fill
            elif texts and row.mark and (row.mark != "changed" or column in row.was):
                fill = palette.marked(row.mark).fill
            yield td(texts, self._widest, svg_id, valign="top", bgcolor=fill)

    def _cell(self, row: SheetRow, before: SheetRow | None, column: Column) -> list[Text]:
        palette, text, depth = self._palette, row.cells.get(column, ""), column.depth + 1
        is_inside = before and before.keys[:depth] == row.keys[:depth] and depth < len(row.keys)
        if is_inside and before and text in (before.cells.get(column), ""):
            return []  # the row that holds it has said that
        is_use = row.count is not None  # which is its state's; an edit is its own
        if column.is_key and depth == (1 if is_use else len(row.keys)) and not row.was:
            text = f"{text} {row.tally}".strip()
        ink = palette.marked(row.mark).line if row.mark == "removed" else palette.ink
        texts = [Text(text, ink, "b" * (column.is_key or column in row.was), is_prose=True)]
        if column in row.was:
            texts.append(Text(f"was {row.was[column] or 'none'}", palette.removed.line))
        return texts

    def _widest_column(self) -> int:
        """The longest texts are wrapped, until a row fits."""
        columns = zip(*self._texts.values(), strict=True)
        longest = [max((len(t.text) for cell in each for t in cell), default=0) for each in columns]
        widths = range(self._room, _NARROWEST, -1)
        fitting = (w for w in widths if sum(min(w, length) + 2 for length in longest) <= self._room)
        return next(fitting, _NARROWEST)
