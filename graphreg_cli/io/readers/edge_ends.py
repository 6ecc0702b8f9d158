"""Which two columns are the ends of the edges: those whose names, values and seeds agree."""

from collections.abc import Iterable
from itertools import combinations

import pyarrow as pa
import pyarrow.compute as pc

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.profiles import FEWEST_TO_JUDGE, SAMPLED_CELLS, Profile, listed
from graphreg_cli.io.tables.headings import (
    are_opposites,
    are_twins,
    familiar,
    is_another,
    only_counts,
)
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
    if pair[0].kind == pair[1].kind == "amount" and (not pairs or overlap(pair)):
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
    if len(pairs) == 1:
        return pairs[0]
    categories = {c for c in columns if c.is_category(columns)}
    unlikely = categories | {c for c in columns if c.is_seldom_an_end}
    unlikely -= set(pairs[0]).intersection(*pairs)
    likely = {c for c in columns if c not in unlikely and _id_likeness([c])}
    named = [pair for pair in pairs if _are_named(*pair) or _are_named(*pair[::-1])]
    if len(likely) > 1:  # Beside two columns of ids, a counter only numbers the rows.
        pairs = [p for p in pairs if not any(c.is_unique and c.is_numbering for c in p)] or pairs
    first = next((pair for pair in pairs if not _name_one_thing(pair)), pairs[0])
    if named := [pair for pair in named if not _name_one_thing(pair)]:
        named = [p for p in named if not ({*p} <= categories or p[0].is_quantity)] or named
        # The first likely pair near the front may still outweigh the named ones.
        plain = (p for p in pairs[: len(columns)] if not (unlikely & {*p} or _name_one_thing(p)))
        return _by_names(named, next(plain, named[0]), columns)
    others = [pair for pair in pairs if pair != first]
    return _by_values(first, others, columns, unlikely, categories) if others else first


def _by_names(twins: list[Pair], first: Pair, columns: list[Profile]) -> Pair:
    """Attributes come in twos as well, such as `x,y` or `address1,address2` after two ids."""
    if first in twins or (overlap(first) and _id_likeness(first) >= _id_likeness(twins[0])):
        return _finest(twins if first in twins else [first, *twins])
    best = _finest(twins)
    are_ends = are_opposites(*(c.name for c in best)) and not any(c.is_quantity for c in best)
    if not are_ends and _id_likeness(first) > (_id_likeness(best) if overlap(best) else 0):
        return first
    is_rival = _id_likeness(first) == 2 > _id_likeness(best) and not {*first} & {*best}
    return _doubt(first, columns) if is_rival else best


def _by_values(
    first: Pair,
    others: list[Pair],
    columns: list[Profile],
    unlikely: set[Profile],
    categories: set[Profile],
) -> Pair:
    def evidence(pair: Pair) -> float:
        is_text = pair[0].kind == pair[1].kind == "text"
        by_chance = {*pair} <= categories if is_text else unlikely & {*pair}
        return 0.0 if by_chance else overlap(pair)

    is_likely = not unlikely & {*first}
    shared = overlap(first)
    most = max(map(evidence, others))
    rival = next(pair for pair in others if evidence(pair) >= 0.8 * most)
    if evidence(rival) < max(LEAST_OVERLAP.get(rival[0].kind, 1), 1.25 * shared):
        # Nothing need overlap, as the edges may join two kinds of thing.
        rivals = [pair for pair in others if _id_likeness(pair) and not unlikely & {*pair}]
        is_linked = shared >= LEAST_OVERLAP.get(first[0].kind, 1)
        is_linked &= not any(c.is_quantity for c in first)  # Steps meet numbered ids by chance.
        return first if is_likely or is_linked or not rivals else _doubt(rivals[0], columns)
    is_far_better = evidence(rival) > 2 * shared
    dropped = {*first} - {*rival}
    is_triple = rival[0].kind == "text" and len(dropped) == 1 and not shared  # ann,knows,bob
    if is_far_better and (dropped <= unlikely or is_triple):
        return rival
    is_telling = evidence(rival) > 4 * shared and rival[0].shared_with(rival[1]) > MANY_NODES
    return _doubt(rival, columns) if is_telling or not is_likely else first


def _id_likeness(columns: Iterable[Profile]) -> int:
    """How much they all look like ids: 2 if so called, 1 if they are text, and 0 for numbers."""
    return min(2 if c.name.casefold().endswith("id") else int(c.kind == "text") for c in columns)


def _name_one_thing(pair: Pair) -> bool:
    """As an id and its name do, which always occur together."""
    fewer, more = sorted(pair, key=lambda c: len(c.values))
    return len(fewer.values) > 0.9 * len(more.values) and _determines(more, fewer)


def _determines(one: Profile, other: Profile) -> bool:
    """Whether the values of `one` recur, and nearly always beside the same value of the `other`."""
    # The first rows are enough to refute it, and most often do.
    for rows in (SAMPLED_CELLS, None):
        a, b = (c.table.spelt(c.at)[:rows] for c in (one, other))
        values = pc.count_distinct(a).as_py()
        pairs = pc.count_distinct(pc.binary_join_element_wise(a, b, BLANK)).as_py()
        if pairs - values > 0.1 * min(values, len(a) - values):
            return False
    return bool(values + FEWEST_TO_JUDGE <= len(a))


def overlap(pair: Pair) -> float:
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
    if not are_twins(source.name, target.name) or only_counts(source.table.names):
        return is_familiar
    # A `follower` is another user, but `followers` may be their number.
    counts = target.kind == "integer" != source.kind or not overlap((source, target))
    return not (is_another(source.name, target.name) and counts and target.at != source.at + 1)


def _finest(pairs: list[Pair]) -> Pair:
    """Of banks and their accounts, the accounts. Numbers beside names are ports or counts."""
    chosen, *others = pairs
    for pair in others:
        finer = all(len(a.values) > 2 * len(b.values) for a, b in zip(pair, chosen, strict=True))
        are_numbers = (chosen[0].kind, pair[0].kind) == ("text", "integer")
        if finer and _determines(pair[0], chosen[0]):
            chosen = pair
        elif finer and not are_numbers:
            if not pair[0].is_unique:  # An account may have several banks.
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
