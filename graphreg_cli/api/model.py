"""A fitted model, as a Python caller holds it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from graphreg_cli.api.call import Call, with_keywords_of
from graphreg_cli.api.result import Result
from graphreg_cli.errors import UsageError
from graphreg_cli.io.model_file import SavedModel, read_model, write_model
from graphreg_cli.io.readers.load import load
from graphreg_cli.io.writers.atomic import Outputs
from graphreg_cli.jobs.explain import explain
from graphreg_cli.jobs.saved import applied, kept, load_for, sections
from graphreg_cli.model.prediction import Prediction
from graphreg_cli.options.jobs import ExplainOptions, PredictOptions


class Model:
    """Get one from `Result.model`, or from `load_model`."""

    def __init__(self, saved: SavedModel, classes: dict[str, Any]) -> None:
        self._saved, self._classes = saved, classes
        self.summary = saved.about
        """The fit's version of graphreg, its inputs and its held-out quality."""

    @with_keywords_of(PredictOptions)
    def predict(self, edges: Any = None, labels: Any = None, **keywords: Any) -> Result:
        """Apply the model to today's data. The frame is that of the function that fitted it."""
        saved = self._saved
        call = Call(PredictOptions, keywords, saved.habits, edges=edges, labels=labels)
        with call.threads():
            call.loaded = load_for(saved, call.inputs, call.journal)
            answer = applied(saved, call.loaded, call.options, call.journal)
            call.classes.prefer(self._classes)
            frame = call.answer_frame(answer)
            summary = sections(saved, answer)
        return call.result(frame, summary, answer, lambda: self)

    def explain(
        self, edges: Any = None, labels: Any = None, *, node: Any, **keywords: Any
    ) -> Result:
        """As the function `explain`, but with this model and no fit."""
        return explained(edges, labels, node, keywords, self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `load_model` and `graphreg predict` read."""
        with Outputs({"path": os.fsdecode(path)}, []) as outputs:
            write_model(self._saved, outputs["path"])
            outputs.publish()


def model_of(call: Call[Any], answer: Prediction) -> Model:
    assert call.loaded
    names = answer.problem.seeds.names
    classes = dict(zip(names, call.classes.restore(names), strict=True))
    plain = {
        name: c for name, c in classes.items() if isinstance(c, int | float | np.number | np.bool_)
    }
    with call.threads():
        saved = kept(answer, call.loaded, call.inputs, call.journal)
    return Model(replace(saved, classes=plain), classes)


def explained(
    edges: Any, labels: Any, node: Any, keywords: dict[str, Any], model: Model | None = None
) -> Result:
    one = isinstance(node, str | bytes | tuple | frozenset) or not isinstance(node, Iterable)
    wanted = (node,) if one else tuple(node)
    saved = model._saved if model else None
    if not wanted:
        raise UsageError("there is nothing to explain; give at least one node")
    habits = saved.habits if saved else None
    call = Call(ExplainOptions, keywords, habits, edges=edges, labels=labels, node=wanted)
    with call.threads():
        inputs, journal = call.inputs, call.journal
        call.loaded = load_for(saved, inputs, journal) if saved else load(inputs, journal)
        # Ids are spelt once the graph is read, so that 1.0 finds a node that it calls 1.
        options = replace(call.options, node=tuple(call.ids.of_each(wanted).to_pylist()))
        answer = explain(call.loaded, options, journal, saved)
    call.classes.prefer(model._classes if model else {})
    return call.result(call.frame(answer.as_table(), "label", "class"), answer.as_summary())


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a file that `--save-model` or `Model.save` wrote. Nothing in it is run."""
    saved, _ = read_model(os.fsdecode(path))
    return Model(saved, saved.classes)
