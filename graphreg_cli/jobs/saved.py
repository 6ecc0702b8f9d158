"""Keep a fit as a model, and apply a model to later data."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphreg_cli import __version__
from graphreg_cli.data.class_names import doubts_about_numbers
from graphreg_cli.data.target import Members
from graphreg_cli.data.values import Values
from graphreg_cli.errors import UsageError
from graphreg_cli.events.forecast import Forecast
from graphreg_cli.io.model_file import FORMAT_VERSION, SavedModel
from graphreg_cli.io.readers.habits import Habits, Layout
from graphreg_cli.io.readers.load import Loaded
from graphreg_cli.io.reading import Reading
from graphreg_cli.io.writers.summary import as_json
from graphreg_cli.jobs.advice import review_reach
from graphreg_cli.jobs.runner import HERE, Runner
from graphreg_cli.model.fitted import Model
from graphreg_cli.model.prediction import Prediction
from graphreg_cli.options.inputs import FOR_RANKING, Inputs
from graphreg_cli.options.jobs import PredictOptions
from graphreg_cli.runtime.journal import STOPS, Journal, caveat


def kept(answer: Prediction, loaded: Loaded, inputs: Inputs, journal: Journal) -> SavedModel:
    summary = as_json(loaded.sections(answer.as_summary()))
    about = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "quality": [*filter(None, [*answer.quality(), caveat(journal.hints)])],
        "outcome": [*answer.outcome()],
    } | summary
    model = answer.model if isinstance(answer, Forecast) else Model.of(answer.recipe, answer.fit)
    return SavedModel(model, _habits(loaded, inputs, journal), about)


def _habits(loaded: Loaded, inputs: Inputs, journal: Journal) -> Habits:
    def of_role(role: str) -> list[Reading]:
        return [reading for reading in loaded.readings if reading.role == role]

    options = inputs.settings
    features = next(map(_layout, of_role("features")), None)
    options.pop("as_of", None)
    if inputs.id_column == "none" and features and features.columns.get("id"):
        del options["id_column"]  # it stood for a frame's index, which has a name
    if inputs.edges and not any(edges.directed for edges in loaded.dataset.relations.values()):
        options["undirected"] = True
    return Habits(
        options,
        tuple(notice.code for notice in journal.warnings if notice.code.startswith(STOPS)),
        dict(zip(inputs.relations, map(_layout, of_role("edges")), strict=False)),
        features if loaded.columns else None,
        loaded.columns,
        next((reading.checksum for reading in of_role("text_model")), None),
        loaded.plan,
    )


def _layout(reading: Reading) -> Layout:
    """A frame may have a header, or an index, where a file of the same rows has none."""
    columns = dict(reading.columns or {})
    is_frame = reading.format == "frame"
    if is_frame and columns.get("id", "").isdecimal():
        del columns["id"]
    return Layout(None if is_frame else reading.header, columns)


def load_for(saved: SavedModel, inputs: Inputs, journal: Journal, runner: Runner = HERE) -> Loaded:
    """Read today's files as the model's were read. The target holds only the newer seeds."""
    if isinstance(saved.model.target, Members):
        inputs.refuse("is for classes, and the model ranks; give --seeds", "labels", "label_column")
    else:
        inputs.refuse("is for a model that ranks; give --labels", *FOR_RANKING)
    journal.allowed += saved.habits.allowed
    return runner.load(inputs, journal, saved.habits)


def applied(
    saved: SavedModel,
    loaded: Loaded,
    options: PredictOptions,
    journal: Journal,
    reports: bool = False,
    runner: Runner = HERE,
) -> Prediction:
    model = saved.model
    if options.n and not isinstance(model.target, Members):
        raise UsageError("-n is for a model that ranks; drop it")
    if isinstance(model.target, Members | Values) or model.learnt.bound:
        options.refuse("is for a model of classes with no --max-error; drop it", "min_confidence")
    given = {name: getattr(options, name) for name in ("coverage", "min_confidence")}
    if given := {name: value for name, value in given.items() if value is not None}:
        parameters = replace(model.recipe.parameters, **given)
        model = replace(model, recipe=replace(model.recipe, parameters=parameters))
        model.recipe.check_for(isinstance(model.target, Values))
    if isinstance(model.target, Values) and loaded.target.seeds:
        values = np.r_[model.target.numbers, loaded.target.seeds.values]
        files = [file.path for file in loaded.readings if file.role == "labels"]
        for code, message in doubts_about_numbers(values):
            journal.warn(code, f"{', '.join(filter(None, files)) or 'the labels'}: {message}")
    with journal.stage("solve"):
        answer = model.predict(
            loaded.dataset, journal, loaded.target, bool(options.reasons) or reports, runner.problem
        )
        review_reach(answer)
    return answer


def sections(saved: SavedModel, answer: Prediction) -> dict[str, Any]:
    """The held-out quality is that of the fit and not of today's nodes, so it is under `model`."""
    own = answer.as_summary()
    own.pop("validation", None)
    own.get("ranking", {}).pop("recovery", None)
    return own | {"model": saved.about}
