"""Ids and classes are kept exactly as written. These find the ones that were meant to be equal."""

import difflib
import unicodedata
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import shown
from graphreg_cli.runtime.arrays import positions, texts
from graphreg_cli.runtime.far import picked
from graphreg_cli.runtime.journal import Journal


def plainly(name: str) -> str:
    """Without letter case, no-break spaces, or a choice of how accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold()


def near_matches(name: str, ids: pa.Array, most: int) -> list[str]:
    """The likeliest first."""
    return _nearest(name, picked(lambda own: texts(_nearest(name, own, most)), ids), most)


def _nearest(name: str, ids: pa.Array, most: int) -> list[str]:
    """In a large graph, a few scans pick the candidates."""
    name = name[:200]
    plain = name.lower().removesuffix(".0").lstrip("0") or "0"
    if plain.isdecimal():  # another number is another node, however alike
        same = pc.match_substring_regex(ids, rf"^0*{plain}(\.0)?$")
        return list(ids.filter(same)[:most].to_pylist())
    pool = ids
    if len(ids) > 2000:
        half, lower = (len(name) + 1) // 2, pc.utf8_lower(ids)
        starts, ends = (
            pc.starts_with(lower, name[:half].lower()),
            pc.ends_with(lower, name[half:].lower()),
        )
        same = pc.match_substring(lower, plain)
        pool = pa.concat_arrays([ids.filter(kind)[:300] for kind in (same, starts, ends)])
    spelt = {plainly(candidate[:200]): candidate for candidate in pool.to_pylist()}
    close = difflib.get_close_matches(plainly(name), spelt, n=most, cutoff=0.7)
    return [spelt[match] for match in close]


def report_lookalikes(ids: pa.Array, journal: Journal) -> None:
    """Warn of two ids that print alike, as when one was copied from a web page or a Mac."""
    _report_numbers(ids, journal)
    unusual = picked(_unusual, ids)
    if not len(unusual):
        return
    written = unusual.to_pylist()
    usual = [unicodedata.normalize("NFC", name).replace("\u00a0", " ") for name in written]
    changed = {plain: name for plain, name in zip(usual, written, strict=True) if plain != name}
    if len(twins := _present(texts(changed), ids)):
        plain = twins[0].as_py()
        message = f"the ids {plain[:80]!a} and {changed[plain][:80]!a} look alike"
        journal.warn("lookalike-ids", f"{message}, and were kept apart; spell them one way")


def _unusual(ids: pa.Array) -> pa.Array:
    foreign = ids.filter(pc.invert(pc.string_is_ascii(ids)))
    return foreign.filter(pc.match_substring_regex(foreign, r"[\x{a0}\x{300}-\x{36f}]"))


def _present(wanted: pa.Array, ids: pa.Array) -> pa.Array:
    return picked(lambda own: own.filter(pc.is_in(own, value_set=wanted)), ids)


def respelling(old: pa.ChunkedArray, new: pa.ChunkedArray) -> str | None:
    """Of texts that only one side has, one that a spreadsheet seems to have changed."""
    if not (len(old) and len(new)):
        return None
    before, after = (pc.utf8_ltrim(pc.utf8_lower(side), "'+0") for side in (old, new))
    if (twins := positions(before, among=after.combine_chunks())).max() >= 0:
        at = int(np.argmax(twins >= 0))
        return f"{shown(old[at].as_py())} has become {shown(new[int(twins[at])].as_py())}"
    for side in (old, new):
        if len(cut := side.filter(pc.match_substring_regex(side, r"^\d([.,]\d+)?E\+\d\d$"))):
            return f"{shown(cut[0].as_py())} has lost its digits"
    return None


def _like_floats(ids: pa.Array) -> pa.Array:
    marked = ids.filter(pc.or_(pc.ends_with(ids, ".0"), pc.match_substring(ids, "+")))
    return marked.filter(pc.match_substring_regex(marked, r"^-?\d"))


def _report_numbers(ids: pa.Array, journal: Journal) -> None:
    """Ids that were saved as floats: 1.0 by pandas, 1e+05 by R, 1.2E+11 by Excel."""
    marked = picked(_like_floats, ids)
    decimals = marked.filter(pc.match_substring_regex(marked, r"^-?\d+\.0$"))
    powers = marked.filter(pc.match_substring_regex(marked, r"^\d(\.\d{1,20})?[eE]\+\d\d$"))
    written = pa.concat_arrays([decimals, powers])
    if not len(written):
        return
    digits = texts(f"{Decimal(power):f}" for power in powers.to_pylist()).cast(marked.type)
    whole = pa.concat_arrays([pc.utf8_slice_codeunits(decimals, 0, -2), digits])
    remedy = "save every column of ids as whole numbers or as text"
    if (both := positions(whole, among=_present(whole, ids)) >= 0).any():
        one, other = (shown(form[int(both.argmax())].as_py()) for form in (whole, written))
        journal.warn("lookalike-ids", f"{one} and {other} are two nodes; {remedy}")
    elif len(cut := powers.filter(pc.match_substring_regex(powers, r"\.\d+E\+[1-9]"))):
        message = f"the id {shown(cut[0].as_py())} looks like a long number that has lost digits"
        journal.warn("rounded-ids", f"{message}; {remedy}")
