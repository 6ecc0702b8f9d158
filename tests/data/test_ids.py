import pyarrow as pa
import pytest

from graphreg_cli.data.ids import distinct, look_up
from graphreg_cli.runtime.arrays import texts


@pytest.mark.parametrize("compiled_from", [0, 100])
@pytest.mark.parametrize(
    "among", [["3", "0", "7", "1"], ["7", "007", "a rather long id", ""], ["900000", "7"], []]
)
@pytest.mark.parametrize("wanted", [["1", "7", "2", "7", "3"], ["007", "a rather long id"], []])
def test_few_and_many_ids_are_looked_up_alike(wanted, among, compiled_from, monkeypatch):
    monkeypatch.setattr("graphreg_cli.runtime.sizes.COMPILED_FROM_EDGES", compiled_from)
    expected = [among.index(id) if id in among else -1 for id in wanted]
    assert look_up(texts(wanted), texts(among)).tolist() == expected
    cells = pa.chunked_array([wanted, among], pa.string())
    assert distinct(cells).to_pylist() == [*dict.fromkeys(wanted + among)]
