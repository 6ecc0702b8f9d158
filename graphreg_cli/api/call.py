"""What every public function does around its job: check its arguments, and build its result."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import MISSING
from difflib import get_close_matches
from functools import partial
from inspect import Parameter, currentframe, signature
from traceback import walk_stack
from typing import Any, Generic, TypeVar

import pandas as pd
import pyarrow as pa
from threadpoolctl import threadpool_limits

from graphreg_cli.api.arguments import as_options
from graphreg_cli.api.result import Result
from graphreg_cli.errors import GraphregWarning, UsageError
from graphreg_cli.io.objects import Spelling
from graphreg_cli.io.readers.habits import Habits
from graphreg_cli.io.readers.load import Loaded, load
from graphreg_cli.io.source import InMemory
from graphreg_cli.io.writers.summary import summarise
from graphreg_cli.jobs.predict import table_of
from graphreg_cli.model.prediction import Prediction
from graphreg_cli.options.declaration import build
from graphreg_cli.options.jobs import AnswerOptions, JobOptions
from graphreg_cli.options.running import Running
from graphreg_cli.runtime.journal import Journal
from graphreg_cli.runtime.threads import set_thread_count, thread_count

Own = TypeVar("Own", bound=JobOptions)
Answer = TypeVar("Answer")
Function = TypeVar("Function", bound=Callable[..., Result])


def with_keywords_of(job: type[JobOptions]) -> Callable[[Function], Function]:
    """Make `help` and notebooks show the job's options in place of `**keywords`."""

    def decorate(function: Function) -> Function:
        written = signature(function)
        *named, _ = written.parameters.values()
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


class Call(Generic[Own]):
    """One call of a public function. `named` holds the arguments that its signature names."""

    loaded: Loaded | None = None

    def __init__(
        self,
        job: type[Own],
        keywords: Mapping[str, Any],
        habits: Habits | None = None,
        /,
        **named: Any,
    ) -> None:
        for name in keywords.keys() - (offered := job.offered()):
            guess = "".join(
                f"; did you mean {near}?" for near in get_close_matches(name, offered, 1)
            )
            raise UsageError(f"there is no keyword {name!r}{guess}")
        self._running = build(Running, keywords)
        self.journal = Journal(self._running.strict, self._running.allow)
        self.ids, self.classes = Spelling("id"), Spelling("class")
        """The caller's own objects for the ids and the classes, which graphreg holds as text."""
        given = as_options({**keywords, **named}, self.ids, self.classes)
        if habits:
            self.options = build(job, given)
            self.inputs = habits.inputs(given)
        else:
            self.options, self.inputs = job.with_inputs(given)

    @contextmanager
    def threads(self) -> Iterator[None]:
        """Use the number of threads that was asked for, and restore the process's own after."""
        with ExitStack() as limited:
            if threads := self._running.threads:
                limited.callback(set_thread_count, thread_count())
                set_thread_count(threads)
                limited.enter_context(threadpool_limits(threads))
            yield

    def run(self, job: Callable[[Loaded, Own, Journal], Answer]) -> Answer:
        """Read the inputs, and do the job."""
        with self.threads():
            self.loaded = load(self.inputs, self.journal, self.options.fewest_classes)
            return job(self.loaded, self.options, self.journal)

    def frame(self, table: pa.Table, *class_columns: str) -> pd.DataFrame:
        """The table, with the caller's own objects for its ids and in its `class_columns`."""
        main = self.inputs.files("edges") or [self.inputs.main]
        # The ids of a file all stay text, even if the labels name some of them by a number.
        ids = next((held.ids for held in main if isinstance(held, InMemory)), Spelling("id"))
        spellings = {"node": ids, "seed": ids} | dict.fromkeys(class_columns, self.classes)

        def column(name: str, cells: pa.ChunkedArray) -> Any:
            if cells.type == pa.float64():
                return cells.to_numpy()
            if name in spellings:
                return restored(cells, spellings[name])
            return (cells.cast(pa.string()) if name == "status" else cells).to_pandas()

        return pd.DataFrame({name: column(name, table[name]) for name in table.column_names})

    def answer_frame(self, answer: Prediction) -> pd.DataFrame:
        """The frame of labels or of ranks."""
        assert isinstance(self.options, AnswerOptions)
        with self.threads():
            table = table_of(answer, self.options, self.journal)
        frame = self.frame(table, "label")
        if sets := getattr(answer, "sets", None):
            classes = self.classes.restore(sets.names)
            members = sets.members[answer.problem.graph.via :]
            frame["label"] = [[classes[c] for c in row.nonzero()[0]] for row in members]
        if "time" in frame:
            frame["time"] = self._as_given(frame["time"])
        return frame.astype({"rank": "Int64"}) if "rank" in frame else frame

    def _as_given(self, times: pd.Series) -> pd.Series:
        """The questions' times, in the type that they had in the caller's frame."""
        assert self.loaded and self.loaded.dataset.history
        held, *others = self.inputs.files("labels") or [None]
        if self.loaded.dataset.history.questions and isinstance(held, InMemory) and not others:
            columns = next(file.columns for file in self.loaded.readings if file.role == "labels")
            given = held.content.get((columns or {})["time"], times)
            return times.astype(given.dtype) if given.dtype.kind in "iufM" else times
        return times

    def warn(self) -> None:
        """Each warning points at the caller's own line."""
        modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(currentframe()))
        level = next(n for n, name in enumerate(modules, 1) if not name.startswith("graphreg_cli"))
        for notice in self.journal.warnings:
            if notice.code not in self.journal.allowed:
                warnings.warn(GraphregWarning(notice.message, notice.code), stacklevel=level)

    def result(
        self,
        frame: pd.DataFrame,
        sections: dict[str, Any],
        subject: Any = None,
        model: Callable[[], Any] | None = None,
    ) -> Result:
        """Issue the run's warnings, and put its frame and its summary together.

        The `subject` is what a report would describe. `model` is called only if one is wanted.
        """
        self.warn()
        sections = self.loaded.sections(sections) if self.loaded else sections
        page = subject and partial(self._page, subject)
        return Result(frame, summarise(sections, self.journal), page, model)

    def _page(self, subject: Any) -> str:
        from graphreg_cli.report.page import Origin, page
        from graphreg_cli.report.paths import folder_remover

        assert self.loaded
        journal = self.journal
        shortened = folder_remover(self.inputs.paths)
        origin = Origin(
            "graphreg, in Python",
            self.loaded.readings,
            journal.warnings,
            journal.remarks,
            shortened,
        )
        with self.threads():
            return page(subject, origin)


def restored(cells: pa.ChunkedArray, spelling: Spelling) -> pd.Series:
    """A column of text as the objects that the caller gave. Mixed types stay as objects."""
    objects = spelling.restore(cells.cast(pa.large_string()).to_pylist())
    column = pd.Series(objects, dtype=object)
    return column.infer_objects() if len({type(value) for value in objects}) == 1 else column
