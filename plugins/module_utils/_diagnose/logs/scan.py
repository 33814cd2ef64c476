"""One pass over a log, keeping bounded results: a match for each cause, and some unexplained errors."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from ..._spec.model import Spec
from ..causes.catalogue import CAUSES
from ..causes.cause import SURE, Cause, Nature
from .healthy import HARMLESS, SUCCESS
from .line import Line
from .matching import Index
from .records import cleaned, records

# A line that a healthy start prints too has "gone on" after this long, with no longer pause than that.
LONG_SECONDS, _PAUSE_SECONDS = 600, 360
# A log "ends with" a line if no more records than this follow.
_TAIL = 3
_DAY = 86400
_TRACKED_ERRORS = 500
_ERROR_WORDS = frozenset(
    b"error erro err fatal fata failed failure panic exception traceback denied unable cannot refused forbidden timed "
    b"unreachable unauthorized".split()
)
_KLOG_ERROR = re.compile(r"\b[EF]\d{4} \d\d:")


@dataclass(frozen=True)
class Place:
    """A record as it was in the log, before cleaning."""

    where: str
    text: str


@dataclass
class Match:
    """All that a log says of one cause. `place` is the best line for it."""

    cause: Cause
    weight: int
    place: Place
    phrase: bytes
    alternatives: int
    count: int = 0
    last: int = 0
    serious: bool = False
    cured: bool = False
    _run: tuple[int, int] | None = None

    def note(self, line: Line, weight: int, position: int) -> None:
        self.count, self.last, self.cured = self.count + 1, position, False
        if not self.serious:
            fault = self.cause.nature in (Nature.LASTING, Nature.FAULT) and (weight >= SURE or not line.chatty)
            self.serious = fault or line.fatal or max(line.repeated_for, self._lasted(line.seconds)) >= LONG_SECONDS

    def _lasted(self, now: int | None) -> int:
        if now is None:
            return 0
        lasted, before = self._run or (0, now)
        pause = min((now - before) % _DAY, (before - now) % _DAY)
        self._run = (lasted + pause if pause <= _PAUSE_SECONDS else 0, now)
        return self._run[0]

    @property
    def passing(self) -> bool:
        """Whether a later success is reason enough to think that it is over."""
        return self.cause.nature in (Nature.WAIT, Nature.NOISE) or (self.cause.heals and self.weight < SURE)


@dataclass
class Unexplained:
    place: Place
    fatal: bool
    count: int = 0


@dataclass
class ScanResult:
    matches: dict[Cause, Match] = field(default_factory=dict)
    unexplained: dict[bytes, Unexplained] = field(default_factory=dict)
    lines: int = 0


@dataclass(frozen=True)
class _Meaning:
    """What a sign stands for: a cause with a weight, its cure (no weight), or something of healthy.py."""

    cause: Cause | None
    weight: int = 0


_SUCCESS, _HARMLESS = _Meaning(None), _Meaning(None)
_Found = list[tuple[_Meaning, bytes]]


@cache
def _index() -> Index[_Meaning]:
    signs = [(_Meaning(cause, sign.weight), sign.words, cause.reads) for cause in CAUSES for sign in cause.signs]
    signs += [(_Meaning(cause), cause.cured_by, {}) for cause in CAUSES if cause.cured_by]
    signs += [(_SUCCESS, words, {}) for words in SUCCESS]
    signs += [(_HARMLESS, words, {}) for words in HARMLESS]
    return Index(signs)


def scan(chunks: Iterable[str], spec: Spec | None) -> ScanResult:
    result, position = ScanResult(), 0
    for position, (number, parts) in enumerate(records(chunks)):
        text, line, found = _best_reading(parts, spec)
        result.lines = number + len(parts) - 1
        if found:
            _note(result, Place(f"line {number}", text), position, line, found)
        elif _is_error(line):
            _note_unexplained(result, Place(f"line {number}", text), line)
    _mark_last_waits(result, position)
    return result


def _mark_last_waits(result: ScanResult, end: int) -> None:
    """A start goes from one wait to the next, so the last is where it stands. An echo says less, and ends none."""
    waits = [each for each in result.matches.values() if each.cause.nature is Nature.WAIT and not each.cured]
    latest = max((each.last for each in waits if not each.cause.echo), default=0)
    for each in waits:
        each.serious |= each.last >= max(latest, end - _TAIL)


def _best_reading(parts: list[str], spec: Spec | None) -> tuple[str, Line, _Found]:
    """A terminal wraps inside a word and a mail program between words, and nothing says which it was."""
    texts = [" ".join(map(str.strip, parts))]
    if len(parts) > 1 and min(map(len, parts[:-1])) >= max(map(len, parts)) - 1:
        texts.insert(len(parts) == 2, "".join(parts))
    readings = []
    for text in texts:
        line = Line(cleaned(text), spec)
        readings.append((text, line, _index().find(line)))
    best = readings[0] if len(readings) == 1 else max(readings, key=lambda reading: _strength(reading[2]))
    if len(parts) > 1 and _strength(best[2])[0]:
        # They may be separate lines after all, and a harmless one must not hide a certain one.
        alone = (_best_reading([part], spec) for part in parts)
        return next((reading for reading in alone if _strength(reading[2])[:2] == (False, SURE)), best)
    return best


def _strength(found: _Found) -> tuple[bool, int, int]:
    weights = [meaning.weight for meaning, _phrase in found]
    return any(meaning is _HARMLESS for meaning, _phrase in found), max(weights, default=-1), len(found)


def _note(result: ScanResult, place: Place, position: int, line: Line, found: _Found) -> None:
    hits: dict[Cause, tuple[int, bytes]] = {}
    for meaning, phrase in found:
        if meaning is _HARMLESS:
            return
        if meaning.cause and meaning.weight > hits.get(meaning.cause, (0,))[0]:
            hits[meaning.cause] = meaning.weight, phrase
    for meaning, _phrase in found:
        if meaning is _SUCCESS and not hits:
            for each in result.matches.values():
                each.cured |= each.passing
        elif meaning.cause in result.matches and not meaning.weight:
            result.matches[meaning.cause].cured = True
    if any(weight >= SURE for weight, _phrase in hits.values()):
        hits = {cause: hit for cause, hit in hits.items() if hit[0] >= SURE}
    for cause, (weight, phrase) in hits.items():
        alternatives = 0 if weight >= SURE or cause.echo else sum(not other.echo for other in hits) - 1
        match = result.matches.get(cause)
        if match is None or match.cured:
            match = result.matches[cause] = Match(cause, weight, place, phrase, alternatives)
        elif weight > match.weight:
            match.weight, match.place, match.phrase, match.alternatives = weight, place, phrase, alternatives
        match.note(line, weight, position)


def _is_error(line: Line) -> bool:
    return (not _ERROR_WORDS.isdisjoint(line.words) and not line.chatty) or bool(_KLOG_ERROR.search(line.text, 0, 120))


def _note_unexplained(result: ScanResult, place: Place, line: Line) -> None:
    shape = b" ".join(word for word in line.words if word.isalpha())[:200]
    known = result.unexplained.get(shape)
    if known is None:
        if len(result.unexplained) >= _TRACKED_ERRORS:
            # A stuck log ends with what matters, so the oldest goes.
            oldest = next((key for key, each in result.unexplained.items() if not each.fatal), None)
            del result.unexplained[next(iter(result.unexplained)) if oldest is None else oldest]
        known = result.unexplained[shape] = Unexplained(place, line.fatal)
    known.count += 1
