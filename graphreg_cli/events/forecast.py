"""The answers to dated questions, which may come from several fits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa

from graphreg_cli.data.dataset import Dataset
from graphreg_cli.events.backtest import Backtest
from graphreg_cli.events.examples import asked
from graphreg_cli.model.classification import Classification
from graphreg_cli.model.engine import Answer
from graphreg_cli.model.fitted import Model
from graphreg_cli.model.prediction import Prediction
from graphreg_cli.model.ranking import Ranking
from graphreg_cli.runtime.arrays import Ints, to_arrow, to_numpy


@dataclass(frozen=True)
class Forecast(Prediction):
    """Its `fit`, `model` and `backtest` are those of the latest part."""

    parts: Sequence[Answer]
    dataset: Dataset
    model: Model
    backtest: Backtest | None = None

    @property
    def is_precise(self) -> bool:
        return self.parts[-1].is_precise

    @property
    def statuses(self) -> Sequence[IntEnum]:
        return self.parts[-1].statuses

    @property
    def status(self) -> Ints:
        return np.concatenate([part.status for part in self.parts])

    def as_table(self, scores: bool = True, count: int | None = None) -> pa.Table:
        return self.joined([part.as_table(scores, count) for part in self.parts])

    def joined(self, tables: Sequence[pa.Table]) -> pa.Table:
        """From a table for each part to a row for each question, with its node and its time."""
        table = pa.concat_tables(tables)
        if isinstance(self.parts[-1], Ranking):
            return table
        history = self.dataset.log
        table = table.take(to_arrow(np.argsort(to_numpy(table["node"].cast(pa.int64())))))
        ids = self.dataset.graph.ids.take(to_arrow(asked(self.dataset).nodes))
        times = (
            history.spelt if history.questions else pa.repeat(history.spell(history.now), len(ids))
        )
        return table.set_column(0, "node", ids).add_column(1, "time", times)

    def quality(self) -> Iterator[str]:
        return self.backtest.in_words() if self.backtest else iter(())

    def rows(self) -> list[dict[str, Any]]:
        """Those of an evaluation."""
        return self.backtest.periods if self.backtest else []

    def as_summary(self) -> dict[str, Any]:
        sections = self.parts[-1].as_summary()
        fits = len(self.parts) * bool(self.backtest)
        sections["time"] = self.dataset.log.as_summary() | {"fits": fits}
        if "counts" in sections:
            sections["counts"] = {"by_status": self.by_status}
        if each := [part.counts for part in self.parts if isinstance(part, Classification)]:
            by_class = {name: sum(own.by_class[name] for own in each) for name in each[0].by_class}
            sections["counts"] = replace(each[-1], by_class=by_class, by_status=self.by_status)
            meaning = "the best class's probability, if the future is like the past"
            sections["confidence"] = {"meaning": meaning, "calibrated": False}
        if self.backtest:
            sections["backtest"] = self.backtest
            name = "recovery" if "ranking" in sections else "validation"
            within = sections.get("ranking", sections)
            usual = [key for key in vars(within[name]) if key != "overrepresented"]
            within[name] = dict.fromkeys(usual) | self.backtest.estimate
        return sections
