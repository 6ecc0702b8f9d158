"""A model's file is refused unless it is whole, of a known format, and safe for compiled code."""

import hashlib
import io
import json
import zipfile
from functools import cache

import numpy as np
import pytest
from conftest import ROOT

import graphreg_cli
from graphreg_cli.io.source import MODEL_INDEX

SOUND = ROOT / "tests/promises/models/1/trees.graphreg"


@cache
def stored():
    with zipfile.ZipFile(SOUND) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(changes, signed=True, compression=zipfile.ZIP_STORED):
    """Written by the manual's description, and with a true checksum if `signed`."""
    members = stored() | changes
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
        checked = (members if signed else stored()).values()
        archive.comment = hashlib.sha256(b"".join(checked)).hexdigest().encode()
    return content.getvalue()


def reworded(old, new):
    assert old in stored()[MODEL_INDEX]
    return {MODEL_INDEX: stored()[MODEL_INDEX].replace(old, new, 1)}


def with_array(after, change):
    """The first array that the index mentions after some text, changed."""
    name = (
        stored()[MODEL_INDEX].partition(after)[2].split(b'{"array": "')[1].split(b'"')[0].decode()
    )
    np.save(content := io.BytesIO(), change(np.load(io.BytesIO(stored()[name]))))
    return {name: content.getvalue()}


def with_boosted(key, first):
    def change(array):
        model = json.loads(bytes(array))
        model["learner"]["gradient_booster"]["model"]["trees"][0][key][0] = first
        return np.frombuffer(json.dumps(model).encode(), np.uint8)

    return with_array(b'"Booster"', change)


FAULTS = {
    "cut short": (lambda: packed({})[:-500], "damaged"),
    "a flipped byte": (lambda: packed({}).replace(b"auto", b"autp", 1), "damaged"),
    "edited": (lambda: packed(reworded(b'"auto"', b'"poisson"'), False), "checksum"),
    "empty": (bytes, "not a model"),
    "a bomb": (lambda: packed({"0": bytes(10**7)}, compression=zipfile.ZIP_DEFLATED), "unpacks"),
    "newer": (lambda: packed(reworded(b'_version": ', b'_version": 99'), False), "upgrade"),
    "another class": (lambda: packed(reworded(b'"Recipe"', b'"os.system"')), "os.system"),
    "deep": (lambda: packed({MODEL_INDEX: b"[" * 10**6}), "damaged"),
    "a pickle": (lambda: packed(with_array(b"{", lambda x: x.astype(object))), "pickled"),
    "a loop": (lambda: packed(with_array(b'"left_child"', np.zeros_like)), "malformed"),
    "a far child": (lambda: packed(with_array(b'"right_child"', lambda x: x + 10**6)), "malformed"),
    "a far feature": (lambda: packed(with_array(b'"feature"', lambda x: x + 10**6)), "malformed"),
    "a boosted loop": (lambda: packed(with_boosted("left_children", 0)), "malformed"),
    "a boosted feature": (lambda: packed(with_boosted("split_indices", 10**6)), "malformed"),
    "a boosted category": (lambda: packed(with_boosted("split_type", 1)), "malformed"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_unsound_file_is_refused(fault, write):
    content, words = FAULTS[fault]
    with pytest.raises(graphreg_cli.InputError, match=f"bad.graphreg: .*{words}"):
        graphreg_cli.load_model(write("bad.graphreg", content()))


def test_a_file_packed_by_the_manual_opens_and_is_saved_in_the_same_bytes_twice(write, tmp_path):
    model = graphreg_cli.load_model(write("own.graphreg", packed({})))
    model.save(tmp_path / "one")
    graphreg_cli.load_model(tmp_path / "one").save(tmp_path / "two")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


def test_a_failed_run_leaves_the_last_model_whole(graphreg, write):
    model = write("m", SOUND.read_bytes())
    write("edges.csv", "a,b\nb,c\n"), write("seeds.csv", "a,x\nc,x\n")
    graphreg("classify", "edges.csv", "--labels", "seeds.csv", "--save-model", "m", status=3)
    assert model.read_bytes() == SOUND.read_bytes()
    assert "not a model" in graphreg("predict", "edges.csv", "m", status=3).stderr
    assert "graphreg predict" in graphreg("cluster", "m", "-k", "2", status=3).stderr


DATA = {"edges": SOUND.parents[1] / "paid.csv", "features": SOUND.parents[1] / "people.csv"}


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_an_edited_model_never_gives_scores_that_are_no_numbers(number, graphreg, write, tmp_path):
    write("edited.graphreg", packed(with_array(b'"Blend"', lambda x: np.full_like(x, number))))
    files = DATA["edges"], "--features", DATA["features"]
    done = graphreg("predict", "edited.graphreg", *files, "-o", "out.csv", status=1)
    assert "not numbers" in done.stderr and not (tmp_path / "out.csv").exists()


def test_a_failure_that_is_no_fault_of_the_data_is_not_bad_input(graphreg, write):
    write("edited.graphreg", packed(with_array(b'"Centring"', lambda x: x[:1].repeat(99))))
    files = DATA["edges"], "--features", DATA["features"]
    for command, more in ("predict", ()), ("explain", ("--node", "153")):
        done = graphreg(command, "edited.graphreg", *files, *more, status=1)
        assert "this is a bug" in done.stderr and done.stderr.count("\n") == 1
