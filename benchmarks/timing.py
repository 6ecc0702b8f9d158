"""Running commands in turn, and checking the labels that they write. speed.py has the suites."""

import json
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

GRAPHREG = str(Path(sys.executable).with_name("graphreg"))

Command = list[object]


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float
    stages: dict[str, float]


@dataclass(frozen=True)
class Bench:
    work: Path
    repeats: int
    peers: list[str]
    beside: Path | None
    failures: list[str] = field(default_factory=list)

    def output(self, name: str) -> Path:
        return self.work / f"{name.replace(' ', '-')}.csv"

    def race(self, commands: dict[str, Command], repeats: int = 0) -> dict[str, Cost]:
        """A command that ends in -o, or a peer's, gets its output file as a last argument.

        One that ends in --json has its answer saved there. graphreg's commands first run once
        untimed, which compiles whatever is still to be compiled.
        """
        ours = [name for name in commands if commands[name][0] == GRAPHREG]
        twins = {name: f"{name} beside" for name in ours if self.beside}
        turns = {}
        for name, command in commands.items():
            turns[name] = command
            if name in twins:
                turns[twins[name]] = [sys.executable, "-c", _main_of(self.beside), *command[1:]]
        for name in [*ours, *twins.values()]:
            self._cost(name, turns[name])
        rounds = [
            [self._cost(name, command) for name, command in turns.items()]
            for _ in range(repeats or self.repeats)
        ]
        costs = dict(zip(turns, map(_typical, turns, zip(*rounds, strict=True)), strict=True))
        for name, twin in twins.items():
            own, theirs = costs[name], costs.pop(twin)
            ratio(f"{name} / beside, time", own.seconds / theirs.seconds)
            ratio(f"{name} / beside, memory", own.gigabytes / theirs.gigabytes)
        return costs

    def require(self, what: str, share: float, least: float) -> None:
        """A time means nothing if the answer is wrong."""
        passed = share >= least
        print(f"  {what}: {share:.2%}" + ("" if passed else f"  FAILED: it must be {least:.2%}"))
        if not passed:
            self.failures.append(what)

    def require_accuracy(self, folder: Path, least: dict[str, float]) -> None:
        """Of each named command's last output, by the folder's labels.csv."""
        for name, share in least.items():
            right = agreement(folder / "labels.csv", self.output(name))
            self.require(f"labels right, {name}", right, share)

    def _cost(self, name: str, command: Command) -> Cost:
        output = self.output(name)
        summary = output.with_suffix(".summary.json")
        for stale in (output, summary):
            stale.unlink(missing_ok=True)
        if command[-1] == "--json":
            seconds, gigabytes = run(command, summary)
        else:
            seconds, gigabytes = run([*command, output])
        stages = json.loads(summary.read_text())["timings"] if summary.exists() else {}
        return Cost(seconds, gigabytes, stages)


def _typical(name: str, runs: tuple[Cost, ...]) -> Cost:
    times = sorted(cost.seconds for cost in runs)
    stages = {s: statistics.median(cost.stages[s] for cost in runs) for s in runs[0].stages}
    cost = Cost(statistics.median(times), max(cost.gigabytes for cost in runs), stages)
    parts = "  ".join(f"{stage} {seconds:.2f}" for stage, seconds in stages.items())
    spread = f"({times[0]:.2f} to {times[-1]:.2f})"
    print(f"  {name:<22}{cost.seconds:8.3f} s {spread:<18}{cost.gigabytes:6.2f} GB  {parts}")
    return cost


def _main_of(checkout: Path) -> str:
    path = f"import sys; sys.path.insert(0, {str(checkout.resolve())!r})"
    return f"{path}; from graphreg_cli.cli.main import main; main()"


def run(command: Command, stdout: Path | str = "/dev/null") -> tuple[float, float]:
    """Wall time and peak memory. A launcher keeps this process's own memory out of the figure."""
    launcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[2:], check=True, stdout=open(sys.argv[1], 'w'));"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    printed = subprocess.check_output([sys.executable, "-c", launcher, stdout, *map(str, command)])
    seconds, peak = map(float, printed.split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def column(table: Path, name: str = "label") -> pd.Series:
    return pd.read_csv(table, usecols=["node", name], dtype=str).set_index("node")[name]


def agreement(one: Path, other: Path) -> float:
    """The share of the first table's nodes that have the same label in the second."""
    first = column(one)
    return float((first == column(other).reindex(first.index)).mean())


def ratio(what: str, value: float) -> None:
    print(f"  {what}: {value:.2f}")
