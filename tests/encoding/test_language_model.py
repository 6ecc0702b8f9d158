"""`--text-model`, with a real model. It is downloaded on the first run."""

import io
import random
import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import graphreg_cli
from graphreg_cli.data.attributes import Column
from graphreg_cli.encoding import language_model
from graphreg_cli.errors import InputError

NAME = "Xenova/all-MiniLM-L6-v2"
THINGS = {
    "animal": "dog cat horse rabbit tiger wolf goat sheep mouse lion zebra camel".split(),
    "vehicle": "car truck bus tram van taxi scooter tractor jeep lorry bicycle sedan".split(),
}
TRUTH = {word: kind for kind, words in THINGS.items() for word in words}
NOTES = "id,note\n" + "".join(f"{word},we saw a {word} there\n" for word in TRUTH)
SEEDS = {word: kind for kind, words in THINGS.items() for word in words[:3]}


@pytest.fixture(scope="module")
def model():
    return language_model.LanguageModel(NAME)


def vectors(model, cells):
    column = Column("note", "text", pa.array(cells, pa.large_string()))
    return model.embed(column, lambda done: None).values


def test_words_that_no_seed_has_are_known_by_their_meaning(graphreg, write):
    write("notes.csv", NOTES)
    write("seeds.csv", "node,label\n" + "".join(f"{w},{k}\n" for w, k in SEEDS.items()))

    def right(*options):
        run = graphreg("classify", "--features", "notes.csv", "--labels", "seeds.csv", *options)
        assert "Fetching" not in run.stderr
        found = pd.read_csv(io.StringIO(run.stdout), index_col="node").drop([*SEEDS])
        return (found["label"] == found.index.map(TRUTH)).sum()

    assert right() <= 13 and right("--text-model", NAME) >= 17


def test_codes_that_the_model_blurs_still_count(model):
    rng = random.Random(0)
    codes = [str(rng.randrange(10**7, 10**8)) for _ in range(8)]
    fillers = [*TRUTH]
    notes = [f"{' '.join(rng.sample(fillers, 6))} ref {codes[n % 8]}" for n in range(160)]
    seeds = {n: "ab"[n % 2] for n in range(48)}

    def accuracy(cells, **options):
        table = pd.DataFrame({"note": cells})
        found = graphreg_cli.classify(None, seeds, features=table, **options).to_frame()
        return (found["label"] == ["ab"[int(n) % 2] for n in found["node"]]).mean()

    assert accuracy(notes, text_model=NAME) > accuracy([*vectors(model, notes)]) + 0.05


def test_a_vector_depends_on_its_own_text_alone(model):
    cells = ["a dog", None, "a rather long story about a truck " * 400, "a dog", "a puppy"]
    together = vectors(model, cells)
    assert np.isnan(together[1]).all() and np.array_equal(together[0], together[3])
    np.testing.assert_allclose(together[0], vectors(model, ["a dog"])[0], atol=1e-6)
    np.testing.assert_array_equal(together, vectors(model, cells[::-1])[::-1])
    assert together[0] @ together[4] > 0.6 > 0.3 > together[0] @ together[2]


def test_a_folder_is_a_model_and_a_damaged_one_is_refused(model, tmp_path):
    folder = shutil.copytree(language_model._downloaded(NAME), tmp_path / "model")
    own = language_model.LanguageModel(str(folder))
    np.testing.assert_array_equal(vectors(own, ["a dog"]), vectors(model, ["a dog"]))
    (folder / "onnx/model.onnx").write_bytes(b"no network")
    with pytest.raises(InputError, match="cannot be had"):
        language_model.LanguageModel(str(folder))
    (folder / "onnx/model.onnx").unlink()
    with pytest.raises(InputError, match=r"lacks onnx/model\.onnx"):
        language_model.LanguageModel(str(folder))


def test_a_model_that_cannot_be_had_is_one_line(graphreg, write):
    write("notes.csv", NOTES)
    write("seeds.csv", "node,label\ndog,a\ncar,b\n")
    options = "--features", "notes.csv", "--labels", "seeds.csv", "--text-model", "no/such-model"
    said = graphreg("classify", *options, status=3, env={"HF_HUB_OFFLINE": "1"}).stderr
    assert "'no/such-model' cannot be had" in said and said.count("\n") == 1


def test_a_table_without_text_is_refused():
    table = pd.DataFrame({"x": [1.0, 2, 3, 4]})
    with pytest.raises(InputError, match="no column of text"):
        graphreg_cli.classify(None, {0: "a", 3: "b"}, features=table, text_model=NAME)


def test_a_saved_model_recalls_its_text_model_and_refuses_another(model, tmp_path):
    folder = shutil.copytree(language_model._downloaded(NAME), tmp_path / "text")
    table = pd.DataFrame({"note": [f"{n} of my {w}" for n in range(9) for w in ("dogs", "trucks")]})
    keywords = {"features": table, "text_column": "note", "text_model": str(folder)}
    graphreg_cli.classify(None, {0: "a", 1: "b", 2: "a", 3: "b"}, **keywords).model.save(
        tmp_path / "m"
    )
    new = pd.DataFrame({"note": ["a puppy", "a lorry"]})
    found = graphreg_cli.load_model(tmp_path / "m").predict(features=new).to_frame()
    assert found["label"].tolist() == ["a", "b"]
    with (folder / "onnx/model.onnx").open("ab") as network:
        network.write(b"\x32\x01x")  # a note, which leaves the network sound
    with pytest.raises(InputError, match="not the one that the model was fitted with"):
        graphreg_cli.load_model(tmp_path / "m").predict(features=new)
