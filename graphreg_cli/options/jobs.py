"""Each job's own options. A job also takes the options of its inputs, and those of `Running`."""

from collections.abc import Mapping
from dataclasses import MISSING, Field, dataclass, field, replace
from typing import Any, ClassVar, Self

from graphreg_cli.errors import UsageError
from graphreg_cli.options.declaration import (
    AT_LEAST_ONE,
    FRACTION,
    OPEN_FRACTION,
    Options,
    Range,
    build,
    count_option,
    declared_in,
    option,
    several_texts,
)
from graphreg_cli.options.inputs import FOR_CLASSES, FOR_EVENTS, FOR_RANKING, Inputs
from graphreg_cli.options.methods import METHODS, method_called
from graphreg_cli.options.parameters import ONLY_FOR_CLASSES, Iterative, Parameters, Recipe
from graphreg_cli.options.running import OUTPUT, Running

FOLDS = 5
_CLASS_PARAMETERS = (*ONLY_FOR_CLASSES, "p", "epsilon")


class JobOptions(Options):
    reads: ClassVar[type[Options]] = Inputs
    """The group of options that names the job's input files."""
    unread: ClassVar[tuple[str, ...]] = ("truth", *FOR_RANKING)
    """The options that the job has no use for, and so does not offer."""
    needs_labels: ClassVar[bool] = True
    fewest_classes: ClassVar[int] = 2
    label_kind: ClassVar[str | None] = "auto"
    """Unless the user says. With None the labels are classes, and measurements are refused."""
    takes_model: ClassVar[bool] = False
    """Whether its first file may be a saved model."""
    takes_events: ClassVar[bool] = False

    @classmethod
    def offered(cls) -> dict[str, Field[Any]]:
        """Every option that the job's command and its Python function accept, by name."""
        every = declared_in(cls) | declared_in(cls.reads) | declared_in(Running)
        unread = cls.unread + FOR_EVENTS * (not cls.takes_events)
        return {name: declared for name, declared in every.items() if name not in unread}

    @classmethod
    def with_inputs(cls, given: Mapping[str, Any]) -> tuple[Self, Inputs]:
        """Build both groups from options by name, so that a mistake shows before any reading."""
        if given.get("seeds") is None:
            given = {**given, "label_kind": given.get("label_kind") or cls.label_kind}
        options, inputs = build(cls, given), build(Inputs, given)
        if inputs.seeds is None:
            inputs.refuse("needs --seeds", "negatives")
        if inputs.seeds is not None:
            _refuse_for_ranking(given.get("method") or (), build(Parameters, given))
        elif cls.needs_labels and not inputs.labelled:
            flag = "--seeds" if "labels" in cls.unread else "--labels"
            raise UsageError(f"there is nothing to learn from; give {flag} FILE")
        if given.get("max_error") and inputs.multi_label:
            raise UsageError("--max-error is for one class a node; drop it, or --multi-label")
        if given.get("folds") and inputs.truth is not None:
            raise UsageError("--folds is for cross-validation, which --truth replaces")
        if inputs.has_events and (user := options.needs_one_graph):
            raise UsageError(f"{user} cannot use the edges' times or columns; drop one")
        if inputs.attributed and (user := options.needs_one_graph):
            raise UsageError(
                f"{user} takes EDGES or --features, not both; drop one, or classify with"
                " --method auto, which uses both"
            )
        return options, inputs

    @property
    def needs_one_graph(self) -> str | None:
        """The command or method that cannot use edges and features together, if there is one."""
        if isinstance(self, Recipe) and self.method != "auto":
            return f"--method {self.method}"
        return None


def _refuse_for_ranking(methods: object, parameters: Parameters) -> None:
    able = [method.name for method in METHODS if method.ranks]
    for name in _method_names(methods):
        if name not in able:
            raise UsageError(
                f"--method {name} cannot rank, as most nodes would tie;"
                f" choose from {', '.join(able)}"
            )
    for name, value in vars(parameters).items():
        if value == "auto":
            raise UsageError(f"--{name} auto chooses between classes; with --seeds, give a number")
    parameters.refuse("is for classes, and --seeds lists one set; drop it", *_CLASS_PARAMETERS)


@dataclass(frozen=True)
class AnswerOptions(JobOptions):
    takes_events = True

    reasons: int | None = option(
        "Add the columns reason_1 to reason_N: each node's weightiest causes, in words.",
        "N",
        within=Range(lambda count: 1 <= count <= 20, "from 1 to 20"),
        heading=OUTPUT,
    )


@dataclass(frozen=True)
class RankOptions(Recipe, AnswerOptions):
    unread = (*FOR_CLASSES, *_CLASS_PARAMETERS, "coverage")

    n: int | None = count_option("Keep only the best N candidates.")


@dataclass(frozen=True)
class RegressOptions(Recipe, AnswerOptions):
    unread = (*JobOptions.unread, *ONLY_FOR_CLASSES, "multi_label", "priors", "label_kind")
    label_kind = "numbers"

    def check(self) -> None:
        super().check()
        self.check_for(numbers=True)


@dataclass(frozen=True)
class ClassifyOptions(Recipe, AnswerOptions):
    unread, label_kind = (*JobOptions.unread, "coverage", "label_kind"), None

    scores: bool = option("Leave out the score columns.", default=True, tidy=bool, heading=OUTPUT)


@dataclass(frozen=True)
class PredictOptions(AnswerOptions):
    unread = ("truth", "priors", "label_kind")

    coverage: float | None = option(
        "For numbers: the share that the intervals should hold.  [default: the model's]",
        "X",
        within=OPEN_FRACTION,
    )
    min_confidence: float | None = option(
        "Leave nodes below this confidence unlabelled.  [default: the model's]",
        "X",
        within=FRACTION,
    )
    n: int | None = count_option("Keep only the best N candidates.")
    scores: bool = option("Leave out the score columns.", default=True, tidy=bool, heading=OUTPUT)


@dataclass(frozen=True, kw_only=True)
class ExplainOptions(Recipe, JobOptions):
    unread, takes_model = ("truth",), True

    node: tuple[str, ...] = option("The node to explain. May be repeated.", "ID", default=())
    top: int = option(
        "How many seeds to show for a class, and words for a column.",
        "N",
        default=3,
        within=AT_LEAST_ONE,
    )


@dataclass(frozen=True)
class SuggestOptions(Recipe, JobOptions):
    needs_labels, fewest_classes = False, 0

    n: int = count_option("How many nodes to choose.", default=10)


@dataclass(frozen=True)
class AuditOptions(Recipe, JobOptions):
    n: int | None = count_option("How many rows to write.  [default: all]")


def _method_names(given: object) -> tuple[str, ...]:
    """The distinct methods in a list, or in a string with commas."""
    names = (name for names in several_texts(given) for name in names.split(","))
    return tuple(dict.fromkeys(method_called(name).name for name in names))


@dataclass(frozen=True)
class EvaluateOptions(JobOptions):
    takes_events = True
    unread = ()

    method: tuple[str, ...] = option(
        "The methods to compare, separated by commas.  [default: auto, smooth2, poisson, and"
        " directed if the graph is]",
        "NAMES",
        default=(),
        tidy=_method_names,
    )
    parameters: Parameters = field(default_factory=Parameters)
    folds: int | None = option(
        f"How many folds of the seeds to hide in turn.  [default: {FOLDS}]",
        "N",
        within=Range(lambda folds: folds >= 2, "at least 2"),
    )
    curve: bool = option("Skip the learning curve, to save time.", default=True, tidy=bool)

    def check(self) -> None:
        self.recipes(directed=True)

    @property
    def needs_one_graph(self) -> str | None:
        return f"--method {self.method[0]}" if self.method and "auto" not in self.method else None

    def recipes(self, directed: bool, numbers: bool = False) -> list[Recipe]:
        """The methods to compare, each with only the parameters that it takes."""
        usual = [m for m in METHODS if m.compared and (directed or not m.needs_direction)]
        methods = [*map(method_called, self.method)] or [
            m for m in usual if m.regresses or not numbers
        ]
        unused = {method.name: self.parameters.unused_by(method) for method in methods}
        if wasted := set.intersection(*map(set, unused.values())):
            raise UsageError(f"none of the methods compared uses --{min(wasted)}; drop it")
        return [
            Recipe(name, replace(self.parameters, **dict.fromkeys(dropped)))  # type: ignore[arg-type]
            for name, dropped in unused.items()
        ]


class InspectOptions(JobOptions):
    unread, needs_labels = ("priors", *JobOptions.unread), False


@dataclass(frozen=True)
class GraphOptions(InspectOptions):
    keep_order: bool = option(
        "Add loops where needed to keep the nodes' order exactly.", default=False
    )

    needs_one_graph = "graph"


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(Iterative, InspectOptions):
    fewest_classes, needs_one_graph = 0, "cluster"

    k: int = option(
        "How many groups.", "K", default=MISSING, flags=("-k", "--clusters"), within=AT_LEAST_ONE
    )
    gamma: float | None = option(
        "Use the edges' directions: 1 groups nodes that are linked from the same nodes, 0 those"
        " that link to the same nodes.  [default: group nodes that are linked to each other]",
        "X",
        within=FRACTION,
    )
    tol: float = option(
        "The eigenvectors' residual, relative to the spread of their values.",
        "X",
        default=1e-3,
        within=OPEN_FRACTION,
    )
