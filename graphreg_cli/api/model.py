"""A fitted model, as a Python caller holds it."""

import os
from typing import Any

from graphreg_cli.api.call import Call, with_keywords_of
from graphreg_cli.api.result import Result
from graphreg_cli.io.model_file import SavedModel, read_model, write_model
from graphreg_cli.io.writers.atomic import Outputs
from graphreg_cli.jobs.saved import applied, load_for, sections
from graphreg_cli.options.jobs import PredictOptions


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
        result = call.result(call.answer_frame(answer), sections(saved, answer))
        result.model = self
        return result

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `load_model` and `graphreg predict` read."""
        with Outputs({"path": os.fsdecode(path)}, []) as outputs:
            write_model(self._saved, outputs["path"])
            outputs.publish()


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open a file that `--save-model` or `Model.save` wrote. Nothing in it is run."""
    saved, _ = read_model(os.fsdecode(path))
    return Model(saved, saved.classes)
