"""The kinds of evidence that `auto` weighs. A new one is a file, and a row here."""

from graphreg_cli.auto.channels import (
    alike,
    columns,
    contrast,
    degree,
    groups,
    links,
    mixing,
    near,
    region,
    rules,
    share,
    siblings,
)

CHANNELS = (
    region.REGION,
    region.REGION_LIFT,
    near.NEAR,
    near.VOTE,
    siblings.HUB,
    siblings.AUTHORITY,
    mixing.MIXING,
    contrast.CONTRAST,
    links.LINKS,
    degree.DEGREE,
    columns.COLUMNS,
    alike.ALIKE,
    rules.RULES,
    columns.AROUND,
    columns.SMOOTHED,
    groups.GROUPS,
    groups.SMOOTHED_GROUPS,
    share.SHARE,
)
FIRST = region.REGION, region.REGION_LIFT, share.SHARE
"""On a large graph these are asked first, as they are often enough."""
TRAITS = degree.DEGREES, mixing.MIXES
"""Their columns are not classes, so a blend weighs them by a matrix."""
