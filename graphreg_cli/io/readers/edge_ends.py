"""Which two columns are the ends of the edges: those whose names, values and seeds agree."""

from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.profiles import FEWEST_TO_JUDGE, Profile, listed
from graphreg_cli.io.tables.headings import are_twins, familiar, only_counts
from graphreg_cli.io.typed import BLANK

Ends = tuple[int, int]
Given = tuple[int | None, int | None]
Pair = tuple[Profile, Profile]

LEAST_OVERLAP = {"text": 0.05, "integer": 0.3}
"""Small numbers meet by chance, so those must overlap more."""
MANY_NODES = 20
"""So many shared values are no accident."""


def find_ends(columns: list[Profile], given: Given, seeds: pa.Array | None) -> Ends:
    """`columns` include any end that an option has `given`. `seeds` are ids of some nodes."""
    fixed = {*given} - {None}

    def pairs_of(some: list[Profile]) -> list[Pair]:
        some = [c for c in columns if c in some or c.at in fixed]
        return [(a, b) for a, b in combinations(some, 2) if fixed <= {a.at, b.at}]

    if not (every := pairs_of([c for c in columns if c.kind != "empty"]) or pairs_of(columns)):
        raise InputError("an edge needs two columns of ids", "check the column options")
    pairs = pairs_of(
        [c for c in columns if c.may_be_ids and not (c.is_margin and c.is_index and c.is_unique)]
    )
    pair = every[0]
    if pair[0].kind == pair[1].kind == "amount" and (not pairs or _overlap(pair)):
        pass  # ids such as 0704.0001
    elif pairs:
        pair = _agreeing(_holding(seeds, pairs), [c for c in columns if c.may_be_ids])
    elif any(c.is_measure and c.at not in fixed for c in pair):
        _doubt(pair, columns)
    return _directed(pair, given)


def _holding(seeds: pa.Array | None, pairs: list[Pair]) -> list[Pair]:
    """The pairs that hold the seeds, unless none does."""
    if seeds is None or len(pairs) == 1:
        return pairs
    counts = {c: c.count_of(seeds) for c in {c for pair in pairs for c in pair}}
    least = max(*counts.values(), len(seeds) / 2) / 2
    return [(a, b) for a, b in pairs if counts[a] + counts[b] > least] or pairs


def _agreeing(pairs: list[Pair], columns: list[Profile]) -> Pair:
    """The first pair stands, unless the names or the values speak for another."""
    first, *others = pairs
    if not others:
        return first
    # A category, a key with no repeats or a year is seldom an end, unless every pair needs it.
    categories = {c for c in columns if c.is_category(columns)}
    keys = {c for c in columns if c.is_unique and len(c.table) >= FEWEST_TO_JUDGE}
    unlikely = categories | keys | {c for c in columns if c.is_datelike or c.is_margin}
    unlikely -= set(first).intersection(*others)
    is_likely, overlap = not unlikely & {*first}, _overlap(first)
    if named := [pair for pair in pairs if _are_named(*pair) or _are_named(*pair[::-1])]:
        named = [first, *named] if is_likely and overlap else named
        return _finest([pair for pair in named if not {*pair} <= categories] or named)

    def evidence(pair: Pair) -> float:
        is_text = pair[0].kind == pair[1].kind == "text"
        by_chance = {*pair} <= categories if is_text else unlikely & {*pair}
        return 0.0 if by_chance else _overlap(pair)

    most = max(map(evidence, others))
    rival = next(pair for pair in others if evidence(pair) >= 0.8 * most)
    if evidence(rival) < max(LEAST_OVERLAP.get(rival[0].kind, 1), 1.25 * overlap):
        # Nothing need overlap, as the edges may join two kinds of thing.
        likely = [c for c in columns if c not in unlikely and (c.kind == "text" or c.is_called_id)]
        rivals = [pair for pair in others if {*pair} <= {*likely}]
        stands = is_likely or overlap >= LEAST_OVERLAP["text"] or not rivals
        return first if stands else _doubt(rivals[0], columns)
    is_far_better, dropped = evidence(rival) > 2 * overlap, {*first} - {*rival}
    is_triple = rival[0].kind == "text" and len(dropped) == 1 and not overlap  # ann,knows,bob
    if is_far_better and (dropped <= unlikely or is_triple):
        return rival
    is_telling = is_far_better and rival[0].shared_with(rival[1]) > MANY_NODES and overlap < 0.1
    return _doubt(rival, columns) if is_telling or not is_likely else first


def _overlap(pair: Pair) -> float:
    """The share of their values that two columns have in common. A copy of a column has none."""
    a, b = pair
    if not (shared := a.shared_with(b)):
        return 0.0
    if 2 * pc.sum(pc.equal(a.table.spelt(a.at), a.table.spelt(b.at))).as_py() > len(a.table):
        return 0.0
    fewer, more = sorted([len(a.values), len(b.values)])
    return shared / (fewer if a.kind == b.kind == "text" else fewer + more - shared)


def _are_named(source: Profile, target: Profile) -> bool:
    is_familiar = familiar([source.name], "source") == familiar([target.name], "target") == 0
    numbered = only_counts(source.table.names)
    return is_familiar or (are_twins(source.name, target.name) and not numbered)


def _finest(pairs: list[Pair]) -> Pair:
    """Of banks and their accounts, the accounts. Numbers beside names are ports or counts."""
    chosen, *others = pairs
    for pair in others:
        finer = all(len(a.values) > 2 * len(b.values) for a, b in zip(pair, chosen, strict=True))
        if finer and (chosen[0].kind, pair[0].kind) != ("text", "integer"):
            fine, coarse = (c.table.spelt(c.at) for c in (pair[0], chosen[0]))
            both = pc.count_distinct(pc.binary_join_element_wise(fine, coarse, BLANK)).as_py()
            if both > 1.1 * pc.count_distinct(fine).as_py():  # An account may have several banks.
                return _doubt(chosen, [*chosen, *pair])
            chosen = pair
    return chosen


def _directed(pair: Pair, given: Given) -> Ends:
    """By the options, else by the names, else from left to right, with an index or a key first."""
    a, b = sorted(pair, key=lambda c: (c.at in c.table.own, c.at not in c.table.index and c.at))
    source, target = (familiar([a.name, b.name], role) for role in ("source", "target"))
    if given != (None, None):
        is_reversed = given[0] == b.at or given[1] == a.at
    elif _are_named(a, b) or _are_named(b, a):
        is_reversed = not _are_named(a, b)
    else:
        is_reversed = source == 1 or target == 0
        if a.at in a.table.keys and source is target is None:
            _doubt((a, b), [a, b])
    return (b.at, a.at) if is_reversed else (a.at, b.at)


def _doubt(likeliest: Pair, columns: list[Profile]) -> Pair:
    table = likeliest[0].table
    source, target = (shown(table.name(c.at)) for c in likeliest)
    table.warn(
        "doubtful-column",
        f"it is not clear which of the columns {listed(columns)} are the source and the target;"
        f" name them, as in --source-column {source} --target-column {target}",
    )
    return likeliest
