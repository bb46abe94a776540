"""Joining two sets of edits that began from the same table."""

from typing import Any

Table = dict[str, Any]


def merge(old: Table, mine: Table, theirs: Table) -> tuple[Table, list[str]]:
    """The table with both sides' edits, and the paths that both changed. There, mine stands."""
    merged, conflicts = {}, []
    for key in mine | theirs:
        before, my_value, their_value = old.get(key), mine.get(key), theirs.get(key)
        if my_value == before:
            value = their_value
        elif their_value in (before, my_value):
            value = my_value
        elif _can_join(my_value, their_value):
            value, within = merge(before or {}, mine[key], theirs[key])
            conflicts += [f"{key}.{path}" for path in within]
        else:
            value = my_value
            conflicts.append(key)
        if value is not None:
            merged[key] = value
    return merged, conflicts


def _can_join(mine: Any, theirs: Any) -> bool:
    """The keys of one type of sign-in or variable mean nothing in another."""
    if not (isinstance(mine, dict) and isinstance(theirs, dict)):
        return False
    return mine.get("type") == theirs.get("type")
