"""Ids and classes are kept exactly as written. These find the ones that were meant to be equal."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import amount, shown
from graphreg_cli.runtime.arrays import Ints, positions, texts, to_arrow, to_numpy
from graphreg_cli.runtime.far import picked
from graphreg_cli.runtime.journal import Journal

_ROUNDED = r"^\d([.,]\d+)?E\+\d\d$"
"""How a spreadsheet writes a long number, having dropped most of its digits."""


def folded(name: str) -> str:
    """Without letter case, no-break spaces, or a choice of how accents are stored."""
    return unicodedata.normalize("NFKC", name).casefold()


def near_matches(name: str, ids: pa.Array, most: int) -> list[str]:
    """The ids that a name may be a misspelling of, with the likeliest first."""
    name = name[:200]
    bare = name.lower().removesuffix(".0").lstrip("0") or "0"
    half = (len(name) + 1) // 2

    def candidates(own: pa.Array) -> pa.Array:
        if bare.isdecimal():  # Another number is another node, however alike they look.
            return _matching(own, rf"^0*{bare}(\.0)?$")[:most]
        if len(own) <= 2000:
            return own
        # `difflib` is slow, so it sees only ids that contain the name or share one half of it.
        lower = pc.utf8_lower(own)
        shares = (
            pc.match_substring(lower, bare),
            pc.starts_with(lower, name[:half].lower()),
            pc.ends_with(lower, name[half:].lower()),
        )
        return pa.concat_arrays([own.filter(mask)[:300] for mask in shares])

    pool = {folded(found[:200]): found for found in picked(candidates, ids).to_pylist()}
    cutoff = 0 if bare.isdecimal() else 0.7
    return [pool[match] for match in difflib.get_close_matches(folded(name), pool, most, cutoff)]


def respelt_pairs(these: pa.Array, those: pa.Array) -> tuple[pa.Array, pa.Array]:
    """Ids from each side that differ only by what spreadsheets and exports change.

    That is letter case, the encoding of accents, a leading quote, plus or zero, and a final `.0`.
    """

    def normalised(ids: pa.Array) -> pa.Array:
        bare = pc.utf8_ltrim(pc.utf8_lower(pc.utf8_normalize(ids, "NFKD")), "'+0")
        return pc.replace_substring_regex(bare, r"^(\d*)\.0$", r"\1")

    twins = positions(normalised(these), among=normalised(those))
    return these.filter(to_arrow(twins >= 0)), those.take(to_arrow(twins[twins >= 0]))


def respelling(old: pa.ChunkedArray, new: pa.ChunkedArray) -> str | None:
    """Of the texts that only one side has, describe one that a spreadsheet may have changed."""
    if not (len(old) and len(new)):
        return None
    before, after = respelt_pairs(old, new)
    if len(before):
        return f"{shown(before[0].as_py())} has become {shown(after[0].as_py())}"
    for side in (old, new):
        if len(rounded := _matching(side, _ROUNDED)):
            return f"{shown(rounded[0].as_py())} has lost its digits"
    return None


def doubt_twin_names(names: Iterable[str], what: str, journal: Journal) -> None:
    """Of classes, or of relations."""
    first: dict[str, str] = {}
    for name in names:
        if (twin := first.setdefault(re.sub(r"^(-?\d+)\.0$", r"\1", folded(name)), name)) != name:
            how = "differ only in letter case, in unseen characters or by .0; spell them one way"
            journal.warn("class-case", f"the {what} {shown(twin)} and {shown(name)} {how}")


def doubt_case(ids: pa.Array, columns: Iterable[Ints], journal: Journal, thinning: int = 1) -> None:
    """A few ids that differ only in letter case are ordinary. Most of one column's are not.

    The ids may be a sample, of one in `thinning`.
    """
    lower = pc.utf8_lower(ids)
    if lower.equals(ids) or pc.utf8_upper(ids).equals(ids):
        return
    group = positions(lower, among=lower)
    has_twin = np.bincount(group)[group] > 1
    for nodes in map(np.unique, columns if has_twin.any() else ()):
        if len(twins := nodes[has_twin[nodes]]) > max(2, len(nodes) / 2):
            first = twins[pc.sort_indices(ids.take(to_arrow(twins)))[0].as_py()]
            one, other = map(
                shown, ids.filter(to_arrow(group == group[first])).sort()[:2].to_pylist()
            )
            count = (
                f"about {amount(thinning * len(twins), 2)}" if thinning > 1 else f"{len(twins):,}"
            )
            message = f"{count} ids differ from others only in letter case"
            journal.warn("lookalike-ids", f"{message}, as {one} and {other} do; spell them one way")
            return


def doubt_respelt(
    unmatched: pa.Array, nodes: pa.Array, count: int, file: str | None, journal: Journal
) -> None:
    """`unmatched` are those of a file's `count` ids that are no nodes, but may be these `nodes`."""
    own, theirs = respelt_pairs(unmatched, nodes)
    in_case = to_numpy(pc.equal(pc.utf8_lower(own), pc.utf8_lower(theirs)))
    if 2 * len(own) > count or not in_case.all():
        one, other = (shown(side[int(in_case.argmin())].as_py()) for side in (own, theirs))
        message = f"{file}: {len(own):,} ids look like a node's, as {one} is like {other}"
        journal.warn("lookalike-ids", f"{message}; spell the ids one way")


def report_lookalikes(ids: pa.Array, journal: Journal) -> None:
    """Warn of ids that were saved as floats, and of two ids that print alike."""

    def suspects(own: pa.Array) -> pa.Array:
        """Plain scans are far quicker than a regular expression, so they come first."""
        numeric = pc.or_(pc.ends_with(own, ".0"), pc.match_substring(own, "+"))
        few = own.filter(pc.or_(numeric, pc.invert(pc.string_is_ascii(own))))
        return _matching(few, r"^-?\d[\d.]*(\.0$|[eE]\+)|[\x{a0}\x{300}-\x{36f}]")

    def twins(usual: pa.Array, written: pa.Array) -> tuple[str, str] | None:
        """An id that is there in both its `usual` spelling and the `written` one."""
        if not len(usual):
            return None
        present = picked(lambda own: own.filter(pc.is_in(own, usual)), ids)
        both = positions(usual, among=present) >= 0
        return (
            (usual[at := int(both.argmax())].as_py(), written[at].as_py()) if both.any() else None
        )

    odd = picked(suspects, ids)
    # pandas writes 1.0, R writes 1e+05, and Excel writes 1.2E+11.
    decimals = _matching(odd, r"^-?\d+\.0$")
    powers = _matching(odd, r"^\d(\.\d{1,20})?[eE]\+\d\d$")
    digits = texts(f"{Decimal(power):f}" for power in powers.to_pylist()).cast(odd.type)
    whole = pa.concat_arrays([pc.utf8_slice_codeunits(decimals, 0, -2), digits])
    remedy = "save every column of ids as whole numbers or as text"
    if pair := twins(whole, pa.concat_arrays([decimals, powers])):
        journal.warn(
            "lookalike-ids", f"{shown(pair[0])} and {shown(pair[1])} are two nodes; {remedy}"
        )
    elif len(rounded := _matching(powers, r"\.\d+E\+[1-9]")):
        message = (
            f"the id {shown(rounded[0].as_py())} looks like a long number that has lost digits"
        )
        journal.warn("rounded-ids", f"{message}; {remedy}")

    # A web page gives no-break spaces, and a Mac gives accents as combining marks.
    respelt = {
        usual: name
        for name in _matching(odd, r"[\x{a0}\x{300}-\x{36f}]").to_pylist()
        if (usual := unicodedata.normalize("NFC", name).replace("\u00a0", " ")) != name
    }
    if pair := twins(texts(respelt), texts(respelt.values())):
        message = f"the ids {pair[0][:80]!a} and {pair[1][:80]!a} look alike"
        journal.warn("lookalike-ids", f"{message}; spell them one way")


def _matching(ids: pa.Array, pattern: str) -> pa.Array:
    return ids.filter(pc.match_substring_regex(ids, pattern))
