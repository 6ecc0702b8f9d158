"""What every function does around its job: take arguments in, and give objects back."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import MISSING
from difflib import get_close_matches
from inspect import Parameter, signature
from typing import Any, Generic, TypeVar

import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from graphreg_cli.api.arguments import as_options
from graphreg_cli.api.result import Result
from graphreg_cli.errors import GraphregWarning, UsageError
from graphreg_cli.io.objects import Spelling
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.io.source import InMemory
from graphreg_cli.io.writers.summary import summarise
from graphreg_cli.options.declaration import build
from graphreg_cli.options.diff import DiffOptions
from graphreg_cli.options.jobs import JobOptions
from graphreg_cli.options.running import Running
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.threads import set_thread_count, thread_count

Own = TypeVar("Own", bound=JobOptions)
Answer = TypeVar("Answer")
Function = TypeVar("Function", bound=Callable[..., Result])


def with_keywords_of(job: type[JobOptions | DiffOptions]) -> Callable[[Function], Function]:
    """Show the job's options in place of `**keywords`, to `help` and to a notebook."""

    def decorate(function: Function) -> Function:
        written = signature(function)
        named = [p for p in written.parameters.values() if p.kind != p.VAR_KEYWORD]
        for name, declared in job.offered().items():
            if name not in written.parameters:
                default = Parameter.empty if declared.default is MISSING else declared.default
                named.append(
                    Parameter(
                        name, Parameter.KEYWORD_ONLY, default=default, annotation=declared.type
                    )
                )
        function.__signature__ = written.replace(parameters=named)  # type: ignore[attr-defined]
        return function

    return decorate


class Caller:
    """What a call has, whatever it reads."""

    def __init__(self, job: type[JobOptions | DiffOptions], keywords: Mapping[str, Any]) -> None:
        for name in keywords.keys() - (offered := job.offered().keys()):
            guess = "".join(
                f"; did you mean {near}?" for near in get_close_matches(name, offered, 1)
            )
            raise UsageError(f"there is no keyword {name!r}{guess}")
        self._running = build(Running, keywords)
        self.journal = Journal(self._running.strict, self._running.allow)

    @contextmanager
    def threads(self) -> Iterator[None]:
        """Keep to the number of threads, and then give the process its own back."""
        threads, before = self._running.threads, thread_count()
        with ExitStack() as limited:
            if threads:
                limited.callback(set_thread_count, before)
                set_thread_count(threads)
                limited.enter_context(threadpool_limits(threads))
            yield

    def result(self, frame: pd.DataFrame, sections: dict[str, Any]) -> Result:
        for notice in self.journal.warnings:
            if notice.code not in self.journal.allowed:
                warnings.warn(GraphregWarning(notice.message, notice.code), stacklevel=3)
        return Result(frame, summarise(self._with_inputs(sections), self.journal))

    def _with_inputs(self, sections: dict[str, Any]) -> dict[str, Any]:
        return sections


class Call(Caller, Generic[Own]):
    def __init__(self, job: type[Own], keywords: Mapping[str, Any], **named: Any) -> None:
        super().__init__(job, keywords)
        self.ids, self.classes = Spelling("id"), Spelling("class")
        given = as_options({**keywords, **named}, self.ids, self.classes)
        self.options, self._inputs = job.with_inputs(given)

    def run(self, job: Callable[[Loaded, Own, Journal], Answer]) -> Answer:
        with self.threads():
            self._loaded = load(self._inputs, self.journal, self.options.fewest_classes)
            return job(self._loaded, self.options, self.journal)

    def frame(self, table: pa.Table, *class_columns: str) -> pd.DataFrame:
        """The table, with the caller's own objects for its ids and in those columns."""
        frame, main = table.to_pandas(), self._inputs.files("edges") or [self._inputs.main]
        # A file's ids all stay text, although the labels may name some by a number.
        ids = next((held.ids for held in main if isinstance(held, InMemory)), Spelling("id"))
        spellings = dict.fromkeys(("node", "seed"), ids) | dict.fromkeys(
            class_columns, self.classes
        )
        for name in spellings.keys() & table.column_names:
            frame[name] = restored(table[name], spellings[name])
        if "status" in frame:
            frame["status"] = frame["status"].astype(str)
        return frame

    def _with_inputs(self, sections: dict[str, Any]) -> dict[str, Any]:
        return self._loaded.sections(sections)


def restored(cells: pa.ChunkedArray, spelling: Spelling) -> pd.Series:
    objects = spelling.restore(cells.cast(pa.large_string()).to_pylist())
    column = pd.Series(objects, dtype=object)
    return column.infer_objects() if len({type(value) for value in objects}) == 1 else column
