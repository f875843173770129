"""Keeping spreadsheets from running users' text: a leading apostrophe, and its removal."""

import pyarrow as pa
import pyarrow.compute as pc

# Text that only looks escaped is escaped too, so that reading can undo it.
FORMULA = r"('*(?:[\s\pZ]*[=+@-]|[\t\r]))"


def escaped(text: pa.ChunkedArray) -> pa.ChunkedArray:
    number = pc.match_substring_regex(text, r"^[-+]?\d+(\.\d+)?$")
    guarded = pc.replace_substring_regex(text, f"^{FORMULA}", r"'\1", max_replacements=1)
    return pc.if_else(number, text, guarded)


def unescaped(text: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring_regex(text, f"^'{FORMULA}", r"\1", max_replacements=1)
