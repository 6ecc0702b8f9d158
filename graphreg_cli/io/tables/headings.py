"""What the names of columns say about the things that they hold."""

import re
from collections.abc import Collection, Sequence

_SOURCES = ["source", "src", "from", "start", "origin", "sender", "citing"]
_TARGETS = "target tgt dst dest destination to end receiver recipient cited".split()


def _spellings(words: list[str], *marks: str) -> list[str]:
    plain = [word + tail for word in words for tail in ("", "id", "node", "nodeid", "name")]
    nodes = "node vertex id protein gene user".split()
    return plain + [node + mark for node in nodes for mark in marks]


FAMILIAR = {
    "source": _spellings(_SOURCES, "1", "a", "from"),
    "target": _spellings(_TARGETS, "2", "b", "to"),
    "weight": "weight weights edgeweight wt w strength similarity score combinedscore value count"
    " frequency rating".split(),
    "direction": ["type", "direction"],
    "id": "node id nodeid nodes vertex vertexid name nodename sample".split(),
    "label": "label labels class classlabel category group community cluster topic type"
    " target".split(),
    "share": "share prior fraction proportion percent percentage count".split(),
}
"""The folded names that people give a column of each role, the likeliest first."""

_OPPOSITES = (
    "buyer seller, winner loser, debtor creditor, debit credit, lender borrower, ego alter,"
    " head tail, subject object, left right, first second, home away, pre post, bait prey,"
    " regulator target, originator beneficiary, parent child, employee manager, orig resp,"
    " calling called"
).split(", ")
_MARKS = ("1 2", "a b", "x y", "u v", "0 1", " 1", " 2", " ")
_ANOTHER = r"(other|friend|neighbou?r|partner|peer|contact|counterpart|parent|follow)\w*(?<!s)"
"""A `follower` is another user, but `followers` may be their number."""
_QUANTITIES = {
    *"year season month week day hour minute sec time date step".split(),
    *"age amount byte count port score".split(),
}
_PLAIN = {"id", "ids", "no", "nr", "num", "number", "key", "idx", "code", "node", "unnamed"}


def folded(name: str) -> str:
    """A column's name without letter case or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def familiar(names: Sequence[str], role: str, taken: Collection[int | None] = ()) -> int | None:
    """The column whose name is the most familiar for this role."""
    free = [None if at in taken else folded(name) for at, name in enumerate(names)]
    return next((free.index(name) for name in FAMILIAR[role] if name in free), None)


def is_blank(name: str) -> bool:
    """pandas calls a first column that has no name `Unnamed: 0`."""
    return bool(re.fullmatch(r"(unnamed0\d?)?", folded(name))) and name.isascii()


def is_id_name(name: str) -> bool:
    return bool(re.search(r"(^|[\W_])(?i:id|key)$|[a-z]I[dD]$", name))


def only_counts(names: Sequence[str]) -> bool:
    """Whether these are what a program calls columns with no names: 0, 1 or V1, V2 or _c0, _c1."""
    names = [name for name in names if name]
    stem = re.sub(r"\d+$", "", names[0]) if names else ""
    return any([*names] == [f"{stem}{n + start}" for n in range(len(names))] for start in (0, 1))


def are_opposites(source: str, target: str) -> bool:
    """As `from_bank` and `to_bank` are, or `payer` and `payee`."""
    a, b = _differences(source, target)
    return (
        (a in (*_SOURCES, "orig", "org") and b in _TARGETS)
        or f"{a} {b}" in _OPPOSITES
        or (b.endswith("ee") and a in (b[:-2] + "er", b[:-2] + "or"))
    )


def are_twins(source: str, target: str) -> bool:
    """Opposites, or such as `gene A` and `gene B`, `Account` twice, or `user` and `friend`."""
    a, b = _differences(source, target)
    marked = f"{a} {b}" in _MARKS and bool(source and target)
    return marked or are_opposites(source, target) or is_another(source, target)


def is_another(source: str, target: str) -> bool:
    """As a `friend_id` is another of whatever the first column holds."""
    return bool(re.fullmatch(_ANOTHER, _differences(source, target)[1]))


def names_quantity(name: str) -> bool:
    """Whole numbers under such a name say when or how much, and seldom who."""
    return not _QUANTITIES.isdisjoint(word.removesuffix("s") for word in _words(name))


def name_two_things(one: str, other: str) -> bool:
    """As `account_id` and `device_id` do. A `source` or an `id` could be anything."""
    a, b = _differences(one, other)
    vague = min(len(a), len(b)) < 2 or {a, b} & {*_SOURCES, *_TARGETS}
    return not (vague or are_twins(one, other) or are_twins(other, one))


def _differences(one: str, other: str) -> tuple[str, str]:
    """The words that each name has, and the other lacks."""
    a, b = _words(one), _words(other)
    return " ".join(w for w in a if w not in b), " ".join(w for w in b if w not in a)


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*\)|(?<=[a-z]{4})id$|(?<=^src|^dst)", " ", name[:200])
    return [word for word in re.findall(r"[^\W\d_]+|\d+", spaced.casefold()) if word not in _PLAIN]
