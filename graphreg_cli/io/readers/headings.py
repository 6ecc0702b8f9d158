"""What the headings of two columns say about the things that they hold."""

import re

from graphreg_cli.io.tables.options import TableOptions, words_of

_PLAIN = {"id", "ids", "no", "nr", "num", "number", "key", "name", "index", "idx", "code", "node"}
_PAIRS = (
    "buyer seller, parent child, winner loser, debtor creditor, debit credit, lender borrower,"
    " employee manager, ego alter, head tail, subject object, left right, first second,"
    " home away, in out, pre post, bait prey, regulator target, originator beneficiary"
)
_ANOTHER = re.compile("other|friend|neighbou?r|partner|peer|contact|counterpart|parent|follow")
"""A `friend_id` is another of whatever the first column holds."""


def name_a_pair(one: str, other: str, options: TableOptions) -> bool:
    """As payer and payee do, or from_bank and to_bank, or id1 and id2."""
    a, b = ([word for word in _words(name) if word not in _PLAIN] for name in (one, other))
    only_a, only_b = (" ".join(w for w in x if w not in y) for x, y in ((a, b), (b, a)))
    if not (one and other) or max(len(only_a), len(only_b)) < 2:
        return bool(one and other and a == b) or bool(only_a and only_b)
    ends = {*options.familiar["source"], *options.familiar["target"]}
    return (
        bool({*a} & ends and {*b} & ends)
        or {only_a, only_b} in [{*pair.split()} for pair in _PAIRS.split(",")]
        or (len(only_a) > 4 and only_a[:-2] == only_b[:-2])
        or bool(_ANOTHER.search(f"{only_a} {only_b}"))
    )


def name_two_things(one: str, other: str, options: TableOptions) -> bool:
    """As account_id and device_id do. A `source` or an `id` could be anything."""
    vague = {*options.familiar["source"], *options.familiar["target"], *_PLAIN, "unnamed"}
    a, b = ({word for word in _words(name) if len(word) > 1} - vague for name in (one, other))
    return bool(a and b and not a & b) and not name_a_pair(one, other, options)


def _words(name: str) -> list[str]:
    return words_of(re.sub(r"\d+|(?<=[a-z]{4})id$", " ", name))
