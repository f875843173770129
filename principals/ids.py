"""One spelling for each id, whether it comes from a file, a setting or a caller."""

import re
from unicodedata import normalize

import numpy as np

ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f]")


def canonical(name: object) -> str:
    """The id as text: 34, 34.0 and " 34" are all "34", and accents and spaces have one form."""
    if isinstance(name, float | np.floating) and float(name).is_integer():
        return str(int(name))
    if (text := str(name).strip()).isascii():
        return text
    return normalize("NFC", ODD_SPACE.sub(" ", text)).strip("\u200b\ufeff ")
