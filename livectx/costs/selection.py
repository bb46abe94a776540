"""Sums, percentiles and pages of the rows that pass a filter. All of them are exact."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

import numpy as np

from livectx.costs.blocks import ROWS, Array, Block, Blocks
from livectx.store.records import Outcome

_OUTCOMES = len(get_args(Outcome))


class Sums(NamedTuple):
    contexts: list[str]
    """The ids of those that have rows."""
    figures: dict[str, Array]
    """The source's figures and `rows`, each by context and outcome."""
    outcomes: dict[str, int]

    def of(self, figure: str, *outcomes: str) -> Array:
        """A figure for each context: over these outcomes, or over all."""
        chosen = (
            [self.outcomes[name] for name in outcomes if name in self.outcomes]
            if outcomes
            else slice(None)
        )
        by_context: Array = self.figures[figure][:, chosen].sum(axis=1)
        return by_context


class _Part(NamedTuple):
    block: Block
    rows: slice
    """The rows within the time."""
    passes: Array
    """For each cell, whether it passes the filter."""

    def column(self, name: str) -> Array:
        return self.block.columns[name][self.rows]

    def by_row(self, by_cell: Array) -> Array:
        return by_cell.take(self.column("cell"))

    def steps(self, edges: Sequence[float]) -> Array:
        """For each row, the number of the step that it falls in."""
        return np.repeat(
            np.arange(len(edges) - 1), np.diff(np.searchsorted(self.column("at"), edges))
        )


class Selection:
    """It goes through the blocks one at a time, so its memory does not grow with the log."""

    def __init__(
        self, blocks: Blocks, span: tuple[float, float], wanted: Mapping[str, tuple[str, ...]]
    ) -> None:
        self._blocks, self._span, self._wanted = blocks, span, wanted

    def sums(self) -> Sums:
        labels = self._blocks.labels
        figures = ("rows", *self._blocks.source.summed)
        total = np.zeros((len(figures), 0))
        for part in self._parts():
            cells, size = part.block.cells, len(labels["context_id"].numbers) * _OUTCOMES
            chosen = slice(None) if part.passes.all() else np.flatnonzero(part.passes)
            key = cells["context_id"][chosen] * _OUTCOMES + cells["outcome"][chosen]
            more = np.array(
                [np.bincount(key, sums[chosen], size) for sums in part.block.sums(part.rows)], float
            )
            more[:, : total.shape[1]] += (
                total  # a block can bring contexts that the ones before it lacked
            )
            total = more
        cube = total.reshape(len(figures), -1, _OUTCOMES)
        present = np.flatnonzero(cube[0].sum(axis=1))
        contexts = list(labels["context_id"].numbers)
        by_figure = dict(zip(figures, cube[:, present], strict=True))
        return Sums([contexts[number] for number in present], by_figure, labels["outcome"].numbers)

    def over_time(
        self, figure: str | None, edges: Sequence[float], contexts: Sequence[str]
    ) -> Array:
        """For each step, a row: the figure's sum, or the count, for each of these contexts and then for all others."""
        width = len(contexts) + 2  # the last column takes the rows that do not pass
        total = np.zeros((len(edges) - 1) * width)
        for part in self._parts():
            numbers = self._blocks.labels["context_id"].numbers.copy()
            place = np.full(len(numbers), len(contexts))
            for position, context in enumerate(contexts):
                if context in numbers:
                    place[numbers[context]] = position
            column = np.where(part.passes, place[part.block.cells["context_id"]], width - 1)
            steps, cells, sums = part.block.by_step(figure, edges)
            total += np.bincount(steps * width + column.take(cells), sums, len(total))
        return total.reshape(-1, width)[:, :-1]

    def percentiles(
        self, figure: str, shares: Sequence[int], edges: Sequence[float] | None = None
    ) -> dict[int, Array]:
        """Nearest-rank percentiles of the figure's values from zero up: by step, or without `edges` by context."""
        keys = []
        for part in self._parts():
            group = part.steps(edges) if edges else part.by_row(part.block.cells["context_id"])
            values = part.column(figure)
            # Positive floats sort as their bits do, so one sort of integers orders every group at once.
            keys.append((group << 32 | values.view("u4"))[part.by_row(part.passes) & (values >= 0)])
        ordered = np.concatenate(keys) if keys else np.zeros(0, "i8")
        if not len(ordered):
            return {}
        ordered.sort()
        bounds = np.searchsorted(ordered, np.arange((ordered[-1] >> 32) + 2) << 32)
        groups = np.flatnonzero(np.diff(bounds))
        ranks = -(-np.diff(bounds)[groups, None] * np.array(shares) // 100)
        found = ordered[bounds[groups, None] + ranks - 1].astype("u4").view("f4").astype(float)
        return dict(zip(groups.tolist(), found, strict=True))

    def ids(self, skip: int, limit: int) -> list[int]:
        """A page of the rows' ids, highest first."""
        found: list[int] = []
        for part in self._parts():
            if skip >= (count := int(part.block.sums(part.rows)[0][part.passes].sum())):
                skip -= count
                continue
            offsets = np.sort(part.column("id")[part.by_row(part.passes)])[::-1][
                skip : skip + limit - len(found)
            ]
            found += [part.block.number * ROWS + offset for offset in offsets.tolist()]
            skip = 0
            if len(found) == limit:
                break
        return found

    def _parts(self) -> Iterator[_Part]:
        for block in self._blocks.between(*self._span):
            first, last = np.searchsorted(block.columns["at"], self._span).tolist()
            passes = np.ones(len(block.cells["mode"]), bool)
            for dimension, values in self._wanted.items():
                passes &= self._blocks.labels[dimension].among(values)[block.cells[dimension]]
            if first < last and passes.any():
                yield _Part(block, slice(first, last), passes)
