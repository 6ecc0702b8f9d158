"""The page is made to be sent on, so it names files and not the folders that hold them."""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from os.path import abspath, dirname, normpath


def folder_remover(paths: Iterable[str]) -> Callable[[str], str]:
    """A function that drops these paths' folders from a text, as they were given or in full."""
    spellings = (spell(path) for path in paths for spell in (str, normpath, abspath))
    folders = {dirname(path.rstrip(os.sep)) for path in spellings} - {"", os.sep}  # noqa: PTH120
    longest_first = "|".join(map(re.escape, sorted(folders, key=len, reverse=True)))
    # A path starts a word, or follows a short option as in -odata/out.csv.
    start = rf"(^-o|(?<![\w./]))({longest_first}){re.escape(os.sep)}+"
    return partial(re.compile(start).sub, r"\1") if folders else str
