"""A folder that keeps each solve's latest iterate, so that a run which was killed can go on."""

import json
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from graphreg_cli import __version__
from graphreg_cli.backends.protocol import Arithmetic, Block
from graphreg_cli.errors import InputError, UsageError
from graphreg_cli.io.source import as_input_error
from graphreg_cli.io.writers.atomic import Destination
from graphreg_cli.io.writers.summary import write_json
from graphreg_cli.runtime.threads import row_ranges
from graphreg_cli.solvers.cg import Solution, System, conjugate_gradients
from graphreg_cli.solvers.convergence import Convergence

FORMAT_VERSION = 1
WORK_PER_SAVE = 10
"""Between two saves, the solve runs this many times as long as one took."""
NUMBERS_AT_ONCE = 1 << 19
"""An iterate passes through the client in chunks, so no worker needs to see the folder."""

_REMEDY = "name an empty folder for --checkpoint, or delete this one"


class Checkpoint:
    """Solves are numbered as they come.

    A saved iterate is only a starting point, whose residual is computed again. So it can save time,
    but cannot change the accuracy.
    """

    def __init__(self, path: str, settings: dict[str, Any]) -> None:
        self.path, self.resumed = path, False
        self._folder, self._next_save = Path(path), 0.0
        self._manifest = self._folder / "checkpoint.json"
        self._settings = {"format_version": FORMAT_VERSION, "version": __version__, **settings}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UsageError(f"cannot use {path} for --checkpoint: {error.strerror}") from error
        self._require_same()

    def bind(self, checksums: list[str]) -> None:
        """Tie it to the inputs, once they have been read."""
        self._settings["inputs"] = checksums
        self._require_same()
        leftovers = [*self._folder.glob(".graphreg-*.tmp")]
        if not self._manifest.exists():
            leftovers += self._folder.glob("solve-*.npy")
        for leftover in leftovers:
            leftover.unlink()
        destination = Destination(str(self._manifest))
        write_json(self._settings, destination)
        destination.publish()

    def solver(self) -> Callable[..., Solution]:
        """`conjugate_gradients` for one attempt at a job. Each solve starts where it had got to."""
        return partial(self._solve, count())

    def _solve(
        self,
        numbers: Iterator[int],
        on: Arithmetic,
        system: System,
        b: Block,
        *limits: Any,
        **keywords: Any,
    ) -> Solution:
        file = self._folder / f"solve-{next(numbers):05}.npy"

        def watch(iterate: Callable[[], Block]) -> None:
            if time.monotonic() >= self._next_save:
                self._save(file, iterate())

        if saved := self._saved(file, on, system, b, keywords.get("start")):
            keywords["start"] = saved
        solution = conjugate_gradients(on, system, b, *limits, watch=watch, **keywords)
        if solution.convergence.iterations:
            self._save(file, solution.x)
        return solution

    def _saved(
        self, file: Path, on: Arithmetic, system: System, b: Block, start: Solution | None
    ) -> Solution | None:
        """The saved iterate, if it fits this solve and is better than the given `start`."""
        if not file.exists():
            return None

        def mapped() -> Any:
            """The file is mapped again for each chunk, so that earlier chunks leave memory."""
            with as_input_error(f"{file} is damaged", _REMEDY):
                return np.load(file, mmap_mode="r")

        # After a restart, the finer solves that settle close calls may come in another order.
        if mapped().shape != b.shape:
            return None
        x = on.zeros(b, np.float64)
        for rows in _chunks(x):
            x[rows] = mapped()[rows]
        r = system(x)
        on.combine(1, b, -1, r)
        if start and not on.dots(r, r).sum() < on.dots(start.residual, start.residual).sum():
            return None
        self.resumed = True
        return Solution(x, r, Convergence("residual", np.inf, 0, 0))

    def _save(self, file: Path, x: Block) -> None:
        began, destination = time.monotonic(), Destination(str(file))
        try:
            with destination.open() as stream:
                header = {"descr": "<f8", "fortran_order": False, "shape": x.shape}
                np.lib.format.write_array_header_1_0(stream, header)
                for rows in _chunks(x):
                    stream.write(np.ascontiguousarray(x[rows], "<f8").data)
            destination.publish()
        finally:
            destination.discard()
        self._next_save = time.monotonic() + WORK_PER_SAVE * (time.monotonic() - began)

    def _require_same(self) -> None:
        if not self._manifest.exists():
            return
        with as_input_error(f"{self._manifest} is damaged", _REMEDY):
            saved = dict(json.loads(self._manifest.read_bytes()))
        for key, value in json.loads(json.dumps(self._settings)).items():
            # An earlier release may have made it. An option that it lacked must then be unset.
            if key != "version" and (saved[key] != value if key in saved else value):
                then, now = (json.dumps(fact) for fact in (saved.get(key), value))
                change = "other inputs" if key == "inputs" else f"{key} {then}, not {now}"
                raise InputError(f"this checkpoint was made with {change}", _REMEDY, self.path)


def _chunks(x: Block) -> list[slice]:
    return row_ranges(x.shape[0], 1 + NUMBERS_AT_ONCE // x.shape[1])
