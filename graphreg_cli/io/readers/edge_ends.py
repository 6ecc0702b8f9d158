"""Whether the two columns that were taken for an edge's ends look the part, and which do.

They stand unless one is doubtful and two others fit better. Those are read instead if they are
evidently a pair, and are otherwise only named in a warning.
"""

import re
from itertools import combinations

from graphreg_cli.errors import shown
from graphreg_cli.io.tables.looks import Looks, overlap
from graphreg_cli.io.tables.table import Table

Ends = tuple[int, int]

ID_NAME = r"(^|[\W_])(?i:id)$|[a-z]I[dD]$"
_COLUMNS_WEIGHED = 24
_MORE_THAN_CATEGORIES = 20


def settle_ends(table: Table, ends: Ends, free: list[int]) -> Ends:
    """The source and the target, given a first choice and the columns that have no use yet."""
    options = table.options
    given = {at for at, option in zip(ends, options.named, strict=False) if option}
    if len(given) == 2 or not table.sample or {*ends} & {*table.beside}:
        return ends
    free = [at for at in free if at not in table.beside]
    looks = {at: Looks.of(table, at) for at in sorted([*ends, *free[:_COLUMNS_WEIGHED]])}
    source, target = (looks[at] for at in ends)
    if not given and options.name_ends(target.name, source.name):
        return ends[1], ends[0]
    rivals = _Rivals(table, looks, ends, given)
    # In `gene1,gene2,source` the familiar name is that of the evidence.
    lettered = rivals.faults and any(map(rivals.are_lettered, rivals.named))
    if rivals.are_twins(ends) and not (lettered and any(ends[1] in p for p in rivals.named)):
        return ends
    # Row numbers meet small ids by chance, and then only the names can tell.
    if not _are_linked(source, target) or (source.counts_rows and rivals.named):
        if better := rivals.better():
            return better
        rivals.doubt()
    rivals.doubt_weights()
    return ends


class _Rivals:
    """The other pairs of columns that could be the ends."""

    def __init__(self, table: Table, looks: dict[int, Looks], ends: Ends, given: set[int]) -> None:
        self.table, self.looks, self.ends, self.given = table, looks, ends, given
        self.guessed = [at for at in ends if at not in given]
        self.faults = {at: fault for at in self.guessed if (fault := _fault(looks[at]))}
        source, target = (looks[at] for at in ends)
        if source.few and source.grouped and target.counts_rows:
            self.faults.pop(ends[1], None)  # a hub, whose neighbours were numbered in turn
        if ends[1] in self.guessed and _renames(source, target):
            self.faults.setdefault(ends[1], "is only another name for the source")
        fit = [at for at in looks if at in given or self._is_fit(at)]
        pairs = [self._in_order(*p) for p in combinations(fit, 2) if given <= {*p} != {*ends}]
        self.named = [pair for pair in pairs if self._are_named(*pair)]
        unfit = {*self.faults, *(at for at in fit if at not in given and looks[at].counts_rows)}
        self.pairs = self.named + [pair for pair in pairs if unfit.isdisjoint(pair)]

    def better(self) -> Ends | None:
        for pair in self.pairs:
            dropped = [at for at in self.ends if at not in pair]
            if pair in self.named:
                if any(map(self._is_suspect, dropped)):
                    return pair
            elif self._outweighs(pair, dropped):
                fault = self.faults.get(dropped[0], "does not match the other end")
                self._warn(pair, self.ends, f"as column {self._name(dropped[0])} {fault}")
                return pair
        return None

    def doubt(self) -> None:
        table, ends = self.table, self.ends
        by_place = not self.given and table.find("source") is None is table.find("target")
        for pair in sorted(self.pairs, key=lambda pair: not self._recur(pair)):
            one, other = (self.looks[at] for at in pair)
            dropped = [at for at in ends if at not in pair]
            faulty = [at for at in dropped if at in self.faults]
            ids = all(may_be_ids(self.looks[at]) for at in pair if at not in ends)
            if faulty and len(table.sample) > 4 and (ids or _share_numbers(one, other)):
                reason = f"but column {self._name(faulty[0])} {self.faults[faulty[0]]}"
                return self._warn(ends, pair, reason)
            # In `ann,knows,bob` it is the third column that recurs as a source, not the second.
            # Two further columns may only describe the ends, as `city` and `new_city` do.
            many = min(len(one.values), len(other.values)) > _MORE_THAN_CATEGORIES
            suspect = many and any(map(self._is_suspect, dropped))
            words = pair in self.named or (by_place and (suspect or not dropped[1:]))
            numbers = by_place and _is_layer(*(self.looks[at] for at in ends))
            if (words and _share_words(one, other)) or (numbers and _share_numbers(one, other)):
                return self._warn(ends, pair, "but ids recur between two other columns")
        return None

    def doubt_weights(self) -> None:
        for at, flag in zip(self.ends, ("--source-column", "--target-column"), strict=True):
            if at in self.guessed and self._is_weight(at):
                message = f"column {self._name(at)} was read as ids, but looks like weights"
                remedy = f"an edge needs two columns of ids, and {flag} confirms this one"
                self.table.warn("doubtful-column", f"{message}; {remedy}")

    def are_twins(self, pair: Ends) -> bool:
        """Named as a pair: `from_bank` and `to_bank`, or `Interactor A` and `Interactor B`."""
        return (self.are_lettered(pair) or self._are_named(*pair)) and not self.looks[pair[0]].dated

    def are_lettered(self, pair: Ends) -> bool:
        one, other = (self.looks[at].name.lower() for at in pair)
        return one[:-1] == other[:-1] and one[-1:] + other[-1:] in ("ab", "12", "01")

    def _are_named(self, source: int, target: int) -> bool:
        return self.table.options.name_ends(self.looks[source].name, self.looks[target].name)

    def _recur(self, pair: Ends) -> bool:
        one, other = (self.looks[at] for at in pair)
        return pair in self.named or _share_words(one, other) or _share_numbers(one, other)

    def _in_order(self, a: int, b: int) -> Ends:
        source, target = self.ends
        if self.given:
            return (b, a) if (source == b if source in self.given else target == a) else (a, b)
        return (b, a) if self._are_named(b, a) else (a, b)

    def _is_weight(self, at: int) -> bool:
        column = self.looks[at]
        return column.numeric and self.table.options.familiar_column([column.name], "weight") == 0

    def _is_fit(self, at: int) -> bool:
        """A stray empty cell is for the reader to report; it does not make another column right."""
        column = self.looks[at]
        unlike_ids = column.dated or column.fractional or self._is_weight(at)
        return len(column.cells) >= 0.7 * len(self.table.sample) and not unlike_ids

    def _is_suspect(self, at: int) -> bool:
        """Sound ids often look like this too, so it counts only against a well-matched pair."""
        column, (source, target) = self.looks[at], (self.looks[end] for end in self.ends)
        unlike = _form(source) != _form(target)
        rising = bool(column.integers) and column.integers == sorted(column.integers)
        unlike |= "0" in column.shape and source.shape != target.shape
        key = column.distinct and (rising or unlike) and (len(column.cells) > 5 or _form(column)[2])
        return at in self.faults or key or column.few or (column.may_be_dated and unlike)

    def _outweighs(self, pair: Ends, dropped: list[int]) -> bool:
        one, other = (self.looks[at] for at in pair)
        if not all(map(self._is_suspect, dropped)) or (dropped[1:] and len(self.faults) < 2):
            return False
        if one.few or other.few:
            return _share_words(one, other) and len(one.values | other.values) > 2
        if not (one.numeric or other.numeric):
            coded = one.shape == other.shape and "0" in one.shape
            return coded or _share_words(one, other) or self.are_twins(pair)
        # Whole numbers after the ends are weights, unless the first column is surely no end.
        first = self.looks[self.ends[0]]
        unsure = not self.faults or (len(self.table.own) == 3 and first.counts_rows)
        weights = first.few or (not self.table.header and len(self.table.own) == 3)
        if (
            self.ends[0] in dropped
            and unsure
            and weights
            and not (first.may_be_dated or first.dated)
        ):
            return False
        if self.are_twins(pair):
            return True
        gone = self.looks[dropped[0]]
        if gone.dated or gone.may_be_dated or gone.fractional:
            return _span_alike(one, other)
        return _share_numbers(one, other, least_rows=12 if gone.few and gone.numeric else 6)

    def _name(self, at: int) -> str:
        return shown(self.table.name(at))

    def _warn(self, used: Ends, other: Ends, reason: str) -> None:
        flags = "--source-column {} --target-column {}"
        source, target = map(self._name, used)
        self.table.warn(
            "doubtful-column",
            f"edges were read from column {source} to column {target}, {reason};"
            f" {flags.format(source, target)} confirms that, and"
            f" {flags.format(*map(self._name, other))} reads those instead",
        )


def _fault(column: Looks) -> str | None:
    if column.counts_rows:
        return "numbers the rows"
    if column.dated:
        return "holds dates"
    if column.fractional:
        return "holds measurements"
    return "holds only a few values" if column.few and not column.grouped else None


def _renames(source: Looks, target: Looks) -> bool:
    """Whether sources recur, and each always with a target of its own, as an id and a name do."""
    pairs = _pair_count(source, target)
    return 3 < pairs == len(source.values) == len(target.values) < 0.9 * len(source.cells)


def _is_layer(source: Looks, target: Looks) -> bool:
    """Whether a few sources only sort the rows into groups. A hub would list each target once."""
    repeats = _pair_count(source, target) < 0.8 * len(source.cells)
    return source.few and (repeats or not source.grouped)


def _pair_count(source: Looks, target: Looks) -> int:
    return len({*zip(source.cells, target.cells, strict=False)})


def _form(column: Looks) -> tuple[bool, bool, bool]:
    """Alike for ids of one kind: numbers or not, like dates or not, as long as a hash or not."""
    return column.numeric, column.may_be_dated, all(len(cell) > 24 for cell in column.cells)


def may_be_ids(column: Looks) -> bool:
    """Unlike a count, a category or a remark."""
    coded = "0" in column.shape and " " not in column.shape
    named = re.search(ID_NAME, column.name)
    return not column.few and bool(named or (not column.numeric and (coded or not column.distinct)))


def _are_linked(source: Looks, target: Looks) -> bool:
    """Whether two columns evidently name nodes of one graph."""
    if source.dated or not source.values & target.values:
        return source.fractional and target.fractional
    if source.counts_rows and source.integers and target.integers:
        # A tree, a path or a ring may well list its nodes in order.
        tree = all(up <= node for node, up in zip(source.integers, target.integers, strict=False))
        return tree or overlap(source.values, target.values) > 0.7
    few = target.few or _is_layer(source, target)
    return not (source.numeric and (few or source.may_be_dated != target.may_be_dated))


def _share_words(one: Looks, other: Looks) -> bool:
    return not (one.numeric or other.numeric) and bool(one.values & other.values)


def _share_numbers(one: Looks, other: Looks, least_rows: int = 6) -> bool:
    """In a few rows, small counts meet small ids by chance. They also make many loops."""
    rows, loops = len(one.cells), sum(map(str.__eq__, one.cells, other.cells))
    varied = not (one.few or other.few)
    return varied and rows >= least_rows and 10 * loops < rows and _span_alike(one, other)


def _span_alike(one: Looks, other: Looks) -> bool:
    """Numbered nodes recur in both columns or, where there are too many, fill one range."""
    if not (one.integers and other.integers):
        return False
    low, high = sorted([max(one.integers), max(other.integers)])
    many = min(len(one.values), len(other.values)) > 100
    return overlap(one.values, other.values) >= 0.3 or (many and low > 0.8 * high)
