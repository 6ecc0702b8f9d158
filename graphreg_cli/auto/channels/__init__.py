"""The kinds of evidence that `auto` weighs. A new one is a file, and a row here."""

from graphreg_cli.auto.channels import (
    alike,
    base_rate,
    columns,
    contrast,
    degree,
    field,
    groups,
    links,
    mixing,
    near,
    negatives,
    past,
    position,
    region,
    rules,
    siblings,
    trees,
)

CHANNELS = {
    channel.name: channel
    for channel in (
        region.REGION,
        region.REGION_LIFT,
        near.NEAR,
        near.VOTE,
        siblings.HUB,
        siblings.AUTHORITY,
        mixing.MIXING,
        contrast.CONTRAST,
        links.LINKS,
        position.POSITION,
        position.COMMUNITY,
        degree.DEGREE,
        degree.POPULARITY,
        degree.COMPANY,
        field.FIELD,
        field.GRADES,
        field.LINEAR,
        field.ERRORS,
        columns.COLUMNS,
        alike.ALIKE,
        rules.RULES,
        columns.AROUND,
        columns.SMOOTHED,
        groups.GROUPS,
        groups.SMOOTHED_GROUPS,
        trees.TREES,
        trees.TABLE_TREES,
        past.LINEAR,
        past.TREES,
        negatives.NEGATIVES,
        base_rate.SHARE,
    )
}
TRAITS = {trait.name: trait for trait in (degree.DEGREE_TRAITS, mixing.NEIGHBOUR_CLASS_TRAITS)}
"""Their columns are not classes, so a blend weighs each of them by a matrix."""
