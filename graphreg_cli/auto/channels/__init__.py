"""The kinds of evidence that `auto` weighs. A new one is a file, and a row here."""

from graphreg_cli.auto.channels import degree, links, mixing, near, region, share, siblings

CHANNELS = (
    region.REGION,
    region.REGION_LIFT,
    near.NEAR,
    near.VOTE,
    siblings.HUB,
    siblings.AUTHORITY,
    mixing.MIXING,
    links.LINKS,
    degree.DEGREE,
    share.SHARE,
)
