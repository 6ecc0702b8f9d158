"""Columns as numbers."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer
from tables import attributes_of, column_of, mixed_columns

from graphreg_cli.encoding.columns import Text
from graphreg_cli.encoding.components import RANK, Components
from graphreg_cli.encoding.numbers import Scaler, share_a_unit
from graphreg_cli.encoding.table import encoded
from graphreg_cli.errors import InputError

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=1000)


def squashed(values):
    return Scaler.fit(values).transform(values)


@pytest.mark.parametrize("unit", [1e-300, 1e-3, 1e300])
def test_a_number_is_the_same_in_any_unit(unit):
    assert squashed((NORMAL + 50) * unit) == pytest.approx(squashed(NORMAL), abs=1e-9)


def test_one_huge_value_does_not_flatten_the_rest():
    scores = squashed(np.r_[NORMAL, 1e12])
    assert scores[-1] == 4 and scores[:-1].std() > 0.4
    assert np.array_equal(np.argsort(scores[:-1]), np.argsort(NORMAL))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 0, 0, 1, np.nan], [-0.5, -0.5, -0.5, 1.5, 0]),
        ([7, 7, np.nan], [0, 0, 0]),
        ([np.nan], [0]),
        ([1, 2, 3, np.nan], [-(1.5**0.5), 0, 1.5**0.5, 0]),
    ],
)
def test_small_columns_worked_by_hand(values, expected):
    assert squashed(np.array(values, float)) == pytest.approx(expected)


def test_pixels_share_a_unit_and_measurements_do_not():
    pixels = np.c_[RNG.integers(17, size=(200, 20)), np.zeros(200)].astype(float)
    assert share_a_unit(pixels) and not share_a_unit(np.c_[pixels, 1000 * NORMAL[:200]])


def test_forms_of_a_word_are_alike_and_codes_are_not():
    texts = ["refund", "Refunded!", "sku1234", "sku1235", "login", None, "", "?"] * 2
    x = Text.fit(column := column_of("note", texts)).transform(column) / 2
    likeness = (x @ x.T).toarray()
    assert likeness[0, 1] > 0.4 and likeness[2, 3] == likeness[0, 4] == 0
    assert likeness.diagonal()[:8] == pytest.approx([1, 1, 1, 1, 1, 0, 0, 0])


@pytest.mark.parametrize(
    ("word", "texts"),
    [
        ("退款", ["请问怎么退款呢？", "订单123退款失败", "密码错误"]),
        ("返金", ["返金をお願いします", "まだ返金されない", "ログイン不可"]),
        ("वापसी", ["पैसे की वापसी", "वापसी कब होगी", "पासवर्ड गलत"]),
        ("ขอคืนเงิน", ["ขอคืนเงิน", "ยังไม่ได้คืนเงินเลย", "ลืมรหัสผ่าน"]),
        ("환불을", ["환불을 원합니다", "환불이 안 돼요", "비밀번호 오류"]),
        ("café", ["ＣＡＦÉ noir", "cafe\u0301 vert", "login"]),
    ],
)
def test_texts_that_share_a_word_are_alike_in_any_script(word, texts):
    encoder = Text.fit(column := column_of("note", texts * 2))
    x = encoder.transform(column).toarray() / 2
    assert x[0] @ x[1] > 0.07 > 0.02 > x[0] @ x[2] and word in encoder.words(column).names


def test_a_very_long_word_is_one_feature():
    word = "".join(RNG.choice([*"abcdefghijklmnopqrstuvwxyz"], 400_000))
    assert Text.fit(column_of("note", [word, word])).pieces == [f" {word} "]


@pytest.mark.parametrize("texts", [["? !", None], ["ab cd", "ef gh"]])
def test_text_with_no_repeated_word_gives_no_features(texts):
    table = encoded(attributes_of(note=texts))
    assert table.sparse.shape == (2, 0) and not table.points().any()


def test_text_and_large_sets_of_categories_stay_sparse():
    columns = mixed_columns(np.arange(400) % 3) | {"shop": [f"s{v % 100}" for v in range(400)]}
    table = encoded(attributes_of(**columns))
    assert table.encoder.groups.tolist() == [
        0,
        1,
        2,
        3,
        3,
        3,
    ]  # amount, its gaps, noise, three kinds
    assert table.sparse.shape == (400, 55 + 100) and table.sparse.nnz <= 400 * 7


def test_components_span_a_table_of_low_rank_in_any_order_of_rows():
    x = (RNG.normal(size=(500, 10)) @ RNG.normal(size=(10, 300))).astype(np.float32)
    nothing, order = sp.csr_array((500, 0), dtype=np.float32), RNG.permutation(500)
    scores = (found := Components.fit(x, nothing)).transform(x, nothing)
    assert scores.shape == (500, RANK)
    assert scores @ found.directions.T == pytest.approx(x - x.mean(axis=0), abs=1e-3)
    assert np.array_equal(Components.fit(x[order], nothing).directions, found.directions)


def test_components_of_many_rows_ignore_their_order_and_give_an_empty_row_no_direction():
    x = sp.csr_array(1 + RNG.random((45_000, 3), np.float32))
    nothing, order = np.zeros((45_000, 0), np.float32), RNG.permutation(45_000)
    found, again = (Components.fit(nothing, rows) for rows in (x, x[order]))
    assert np.array_equal(again.directions, found.directions)
    assert np.array_equal(again.mean, found.mean)
    assert not found.normalised(found.transform(nothing, x).mean(axis=0, dtype=float)[None]).any()


def test_noise_is_related_to_nothing():
    columns = {"a": NORMAL, "b": NORMAL + RNG.normal(size=1000), "noise": RNG.normal(size=1000)}
    assert encoded(attributes_of(**columns)).encoder.related.tolist() == [True, True, False]


def test_text_weights_are_scikit_learns_tf_idf():
    column = column_of("note", mixed_columns(np.arange(60) % 3)["note"])
    words = (text := Text.fit(column)).words(column)
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(words.counts @ words.pieces)
    assert text.transform(column).toarray() / 2 == pytest.approx(expected.toarray(), abs=1e-6)


def test_a_row_is_transformed_alone_as_it_was_in_the_fitted_table():
    columns = mixed_columns(np.arange(400) % 3) | {"shop": [f"s{v % 100}" for v in range(400)]}
    columns["pixels"] = RNG.integers(17, size=(400, 6))
    table = encoded(attributes_of(**columns))
    for row in (0, int(np.isnan(columns["amount"]).argmax()), 399):
        alone = {name: values[row : row + 1] for name, values in reversed(columns.items())}
        found = table.encoder.transform(attributes_of(**alone)).points()
        assert found[0] == pytest.approx(table.points()[row], abs=1e-5)


def test_unseen_words_and_categories_add_nothing_and_a_missing_column_is_named():
    encoder = encoded(attributes_of(**mixed_columns(np.arange(90) % 3))).encoder
    numbers = {"amount": np.array([1e308]), "noise": np.zeros(1)}
    new = encoder.transform(attributes_of(**numbers, kind=["new"], note=["unseen words"]))
    assert new.sparse.nnz == 0 and new.dense[0, 0] == 0 and (new.dense[0, 3:] < 0).all()
    with pytest.raises(InputError, match="category column called 'kind'"):
        encoder.transform(attributes_of(**numbers, note=["a b"]))
