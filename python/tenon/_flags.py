"""Turns keywords into flags. The program checks their names and values, so none is listed here but for its syntax."""

import os
from collections.abc import Iterator, Mapping

# These flags take columns with commas between them. Any other flag is repeated for each item of a list.
_COLUMN_LISTS = {"on", "key", "group-by", "exclude", "distinct-on", "ignore-columns", "partition-by", "json-keys"}

# These flags take a key, which may be True or False.
_KEY_BOUNDS = {"from", "to"}

# The flags of `tenon run` that are spelt as Pig spells them.
_PIG_FLAGS = {
    "properties": "-D",
    "param_file": "-param_file",
    "no_multiquery": "-no_multiquery",
    "stop_on_failure": "-stop_on_failure",
}


def flag_words(keywords: Mapping[str, object]) -> list[str]:
    """Each value shares a word with its flag, so that no value can be taken for a flag."""
    words = []
    for keyword, value in keywords.items():
        name = keyword.removesuffix("_").replace("_", "-")
        flag = _PIG_FLAGS.get(keyword, f"--{name}")
        if value is True and name not in _KEY_BOUNDS:
            words.append(flag)
        elif value is not None and (value is not False or name in _KEY_BOUNDS):
            words += [f"{flag}={text}" for text in _values(name, value)]
    return words


def _values(name: str, value: object) -> Iterator[str]:
    plain = name.removeprefix("left-").removeprefix("right-")
    if isinstance(value, Mapping):
        if plain == "types":
            yield ",".join(_list_item(f"{column}:{kind}") for column, kind in value.items())
        elif plain in ("on", "compare", "tolerance"):
            yield ",".join(_list_item(f"{_side(left)}={_side(right)}") for left, right in value.items())
        else:
            yield from (f"{key}={_text(item)}" for key, item in value.items())
    elif isinstance(value, list | tuple):
        if plain in _COLUMN_LISTS:
            yield ",".join(_list_item(_side(column) if name == "on" else str(column)) for column in value)
        else:
            yield from map(_text, value)
    else:
        yield _text(value)


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)


def _list_item(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if "," in text or text.startswith('"') else text


def _side(column: object) -> str:
    """One side of LEFT=RIGHT."""
    return str(column).replace("=", "\\=")
