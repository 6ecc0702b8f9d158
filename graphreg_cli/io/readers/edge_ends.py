"""Which two columns are the ends of the edges. Where more than one reading is left, the run stops.

The ends hold the seeds, and neither is a measurement or a number for the row. They are the pair
whose names or values agree, or else the first two columns, if no others look more like ids.
"""

from collections.abc import Callable
from itertools import combinations
from typing import TypeVar

import pyarrow as pa

from graphreg_cli.errors import InputError, shown
from graphreg_cli.io.readers.profiles import Profile, listed
from graphreg_cli.io.tables.headings import are_twins, familiar, is_another, only_counts

Ends = tuple[int, int]
Given = tuple[int | None, int | None]
Pair = tuple[Profile, Profile]
Item = TypeVar("Item")

LEAST_OVERLAP = 0.3
"""Two columns that number the same nodes have at least this share of their values in common."""
MANY_NODES = 20


def find_ends(columns: list[Profile], given: Given, seeds: pa.Array | None) -> Ends:
    """`columns` include any end that an option has `given`. `seeds` are ids of some nodes."""
    fixed = {*given} - {None}
    if not (pairs := [(a, b) for a, b in combinations(columns, 2) if fixed <= {a.at, b.at}]):
        raise InputError("an edge needs two columns of ids", "check the column options")
    first = narrowed(pairs, lambda pair: all(c.kind != "empty" for c in pair))[0]
    are_amounts = first[0].kind == first[1].kind == "amount"  # or ids such as 0704.0001
    kept = first if are_amounts and first[0].is_linked_to(first[1]) else ()
    fit = [
        c for c in columns if c.at in fixed or c in kept or (c.may_be_ids and not c.numbers_rows)
    ]
    if not (pairs := [(a, b) for a, b in pairs if a in fit and b in fit]):
        if not are_amounts and any(c.is_measure and c.at not in fixed for c in first):
            _doubt(first, columns)
        return _directed(first, given)
    if pairs[1:]:
        pairs = _readings(pairs, fit, seed_holders(fit, seeds), columns[0])
    if pairs[1:]:
        _doubt(pairs[0], fit)
    return _directed(pairs[0], given)


def narrowed(items: list[Item], is_kept: Callable[[Item], bool]) -> list[Item]:
    """A rule that would leave nothing is not applied."""
    return [*filter(is_kept, items)] or items


def seed_holders(columns: list[Profile], seeds: pa.Array | None) -> set[Profile]:
    """The columns that hold a fair share of the seeds."""
    if seeds is None:
        return set()
    counts = {column: column.count_of(seeds) for column in columns}
    least = max(len(seeds) / 2, *counts.values(), 0) / 4
    return {column for column in columns if counts[column] > least}


def _readings(
    pairs: list[Pair], columns: list[Profile], holders: set[Profile], leading: Profile
) -> list[Pair]:
    """The pairs that may be meant, with the likeliest first."""
    pairs = narrowed(pairs, lambda pair: not holders.isdisjoint(pair))
    pairs = narrowed(pairs, lambda pair: not any(c.is_called_quantity for c in pair))
    pairs = narrowed(pairs, lambda pair: not _name_one_thing(*pair))
    in_question = {c for pair in pairs for c in pair} - set(pairs[0]).intersection(*pairs)
    details = {c for c in in_question if c.is_detail(columns)}
    unlikely = details | {c for c in in_question if c.is_key or c.is_quantity}
    likely = [pair for pair in pairs if unlikely.isdisjoint(pair)]
    best, *rivals = _agreeing(pairs, likely, details, leading) or _by_looks(
        pairs, unlikely, holders, leading
    )
    # A second pair of one kind may be meant as well, such as the accounts after their banks.
    least = len(best[0].values) / (1 if _look_like_ids(best) else 4)
    for a, b in (pair for pair in likely if {*pair}.isdisjoint(best)):
        if len(a.values) > least and (a.overlap(b) >= LEAST_OVERLAP or a.is_linked_to(b)):
            return [best, (a, b)]
    return [best, *rivals]


def _agreeing(
    pairs: list[Pair], likely: list[Pair], details: set[Profile], leading: Profile
) -> list[Pair]:
    """Those whose names are a pair, or that share values."""
    first = pairs[0]
    named = [(a, b) for a, b in pairs if _are_named(a, b) or _are_named(b, a)]
    linked = [(a, b) for a, b in pairs if a.is_linked_to(b)]
    # Details come in twos as well. But in a small graph, the ends have as few values as those.
    spared = [] if likely else [first, *named]
    if not (agreeing := [p for p in named + linked if p in spared or not {*p} <= details]):
        return []
    best = max(agreeing, key=lambda pair: (pair in named, _look_like_ids(pair)))
    # A `friend_id` may be another `user_id`, and meet the numbers of the rows only by chance.
    if any(c.is_key for c in best):
        for pair in (pair for pair in named if pair in likely and {*pair} & {*best}):
            if 2 * _overlap(pair) > _overlap(best):
                return sorted([pair, best], key=_overlap, reverse=True)

    def is_rival(pair: Pair) -> bool:
        if {*pair} & {*best} and (best == first or (best in named and pair not in named)):
            return False
        is_earlier = pairs.index(pair) < pairs.index(best)
        if not _look_like_ids(best):
            return is_earlier or pair in agreeing
        return is_earlier and (best not in named or _look_like_ids(pair) or leading in pair)

    return [best, *(pair for pair in likely[:1] + agreeing if pair != best and is_rival(pair))]


def _by_looks(
    pairs: list[Pair], unlikely: set[Profile], holders: set[Profile], leading: Profile
) -> list[Pair]:
    """Nothing need agree, since edges may join two kinds of thing, or be small numbers."""
    first = pairs[0]
    lacks_seeds = bool(holders) and first[0] not in holders
    is_stamp = lacks_seeds and (first[0].is_key or first[0].is_quantity)

    def overlaps_more(pair: Pair, least: float) -> bool:
        """Small numbers meet by chance, so it takes far more to overrule a sound first pair."""
        if not unlikely.isdisjoint(first):
            return _overlap(pair) >= max(least, 2 * _overlap(first))
        is_many = pair[0].shared_with(pair[1]) > MANY_NODES
        return is_many and _overlap(pair) >= max(least, 4 * _overlap(first))

    def is_convincing(pair: Pair) -> bool:
        return unlikely.isdisjoint(pair) and (
            _look_like_ids(pair) or overlaps_more(pair, LEAST_OVERLAP)
        )

    def merit(pair: Pair) -> tuple[int, bool, bool]:
        possible = sum(c not in unlikely or (c.looks_like_ids and not c.is_key) for c in pair)
        return possible, unlikely.isdisjoint(pair), is_convincing(pair)

    # The third of three columns is most often a weight, or a kind of edge.
    is_ordinary = len(leading.table.own) <= 3 or _overlap(first) >= LEAST_OVERLAP
    if is_ordinary and leading in first and not is_stamp:
        pairs = [first, *filter(is_convincing, pairs[1:])]
    most = max(map(merit, pairs))
    best, *rivals = [pair for pair in pairs if merit(pair) == most]
    if best == first:
        return [first] if leading in first and not lacks_seeds else [first, *rivals]
    passed = {*first} - {*best}
    is_outdone = overlaps_more(best, 2 * LEAST_OVERLAP) or all(c.is_called_id for c in best)
    if passed <= unlikely and (is_outdone or (is_stamp and passed == {first[0]})):
        return _by_looks([p for p in pairs if passed.isdisjoint(p)], unlikely, holders, leading)
    return [best, first] if passed & unlikely or _look_like_ids(best) else [first, best]


def _look_like_ids(pair: Pair) -> bool:
    return pair[0].looks_like_ids and pair[1].looks_like_ids


def _overlap(pair: Pair) -> float:
    return pair[0].overlap(pair[1])


def _name_one_thing(a: Profile, b: Profile) -> bool:
    """As an id and its name do, which always occur together."""
    return a.determines(b) and b.determines(a) and not a.is_linked_to(b)


def _are_named(source: Profile, target: Profile) -> bool:
    is_familiar = familiar([source.name], "source") == familiar([target.name], "target") == 0
    if not are_twins(source.name, target.name) or only_counts(source.table.names):
        return is_familiar
    return not is_another(source.name, target.name) or source.overlap(target) > 0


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
