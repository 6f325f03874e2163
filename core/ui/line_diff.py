"""Compares two texts line by line."""

import difflib
from dataclasses import dataclass
from functools import cached_property

CONTEXT_LINES = 3
# Matching is quadratic. Past this, the whole text is shown as replaced.
MAX_LINE_PAIRS = 4_000_000


@dataclass(frozen=True)
class Line:
    # " ", "-" or "+".
    sign: str
    text: str
    old_number: int | None
    new_number: int | None


@dataclass(frozen=True)
class Diff:
    lines: list[Line]

    @cached_property
    def hunks(self) -> list[list[Line]]:
        """Return the changed lines in groups, with the lines around them."""
        changed = (index for index, line in enumerate(self.lines) if line.sign != " ")
        near = {index + step for index in changed for step in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
        hunks: list[list[Line]] = []
        for index, line in enumerate(self.lines):
            if index in near:
                if not hunks or index - 1 not in near:
                    hunks.append([])
                hunks[-1].append(line)
        return hunks

    def __str__(self) -> str:
        return "".join("@@\n" + "".join(f"{line.sign}{line.text}\n" for line in hunk) for hunk in self.hunks)


def compare(old_text: str | None, new_text: str | None) -> Diff:
    old, new = (old_text or "").splitlines(keepends=True), (new_text or "").splitlines(keepends=True)
    small = len(old) * len(new) <= MAX_LINE_PAIRS
    whole = [("equal" if old == new else "replace", 0, len(old), 0, len(new))]
    blocks = difflib.SequenceMatcher(None, old, new).get_opcodes() if small else whole
    lines = []
    for change, old_start, old_end, new_start, new_end in blocks:
        olds, news = range(old_start, old_end), range(new_start, new_end)
        if change == "equal":
            lines += [Line(" ", _shown(old[i]), i + 1, j + 1) for i, j in zip(olds, news, strict=True)]
        else:
            lines += [Line("-", _shown(old[i]), i + 1, None) for i in olds]
            lines += [Line("+", _shown(new[j]), None, j + 1) for j in news]
    return Diff(lines)


def _shown(line: str) -> str:
    """A line's ending is drawn when it is unusual, since it may be the only thing that changed."""
    return line.removesuffix("\n").replace("\r", "^M") if line.endswith("\n") else f"{line}  (no line break at the end)"
