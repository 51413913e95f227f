"""Cuts text in any script into words, pairs of words and runs of characters, and hashes them into columns."""

import unicodedata
from collections.abc import Iterable
from functools import cache

import numpy as np
from scipy import sparse

from automl_imb_plugins.classifiers.compiling import compiled

BUCKET_BITS = 18
BUCKETS = 1 << BUCKET_BITS
# What a character is to a word: a break, a part of one, or a word by itself.
BREAK, LETTER, ALONE = range(3)
# Past this code point are mostly emoji and rare ideographs.
LAST_LISTED = 0xFFFF
# Besides those with wide characters, these scripts put no spaces between words.
UNSPACED = ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN")
LAST_UNSPACED = 0x17FF
TELLING_MARKS = "!?@#%"
RUN_LENGTHS = (3, 4)
# Those of FNV-1a, and of Fibonacci hashing.
PRIME = np.uint64(0x100000001B3)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
SHIFT = np.uint64(64 - BUCKET_BITS)


def term_matrix(texts: Iterable[object], salt: int, characters: bool) -> sparse.csr_matrix:
    """A row for each text, with a 1 for each term that it has. Another ``salt`` gives the terms other columns."""
    tidy = [unicodedata.normalize("NFKC", text).casefold() if isinstance(text, str) else "" for text in texts]
    points = np.frombuffer("".join(tidy).encode("utf-32-le", "surrogatepass"), np.uint32)
    ends = np.cumsum([0, *map(len, tidy)])
    terms, starts = _hash_terms(points, ends, _character_roles(), np.uint64(salt + 1), characters)
    return sparse.csr_matrix((np.ones(len(terms)), terms, starts), (len(tidy), BUCKETS))


@cache
def _character_roles() -> np.ndarray:
    return np.array([*map(_role, map(chr, range(LAST_LISTED))), ALONE], np.uint8)


def _role(character: str) -> int:
    category = unicodedata.category(character)
    if character in TELLING_MARKS or category in ("So", "Sc"):
        return ALONE
    if category[0] not in "LMN":
        return BREAK
    is_unspaced = ord(character) <= LAST_UNSPACED and unicodedata.name(character, "").startswith(UNSPACED)
    return ALONE if is_unspaced or unicodedata.east_asian_width(character) == "W" else LETTER


@compiled(nogil=True)
def _hash_terms(
    points: np.ndarray, ends: np.ndarray, roles: np.ndarray, salt: np.uint64, characters: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's distinct terms in turn, and where each text's begin."""
    terms = np.empty(len(points) * (2 + len(RUN_LENGTHS) * characters), np.int32)
    starts = np.zeros(len(ends), np.int64)
    last_seen = np.full(BUCKETS, -1, np.int32)
    count = 0
    for text in range(len(ends) - 1):
        first, end = ends[text], ends[text + 1]
        word = previous = salt
        for at in range(first, end):
            role = roles[min(points[at], LAST_LISTED)]
            if role != BREAK:
                word = (word ^ np.uint64(points[at])) * PRIME
                if role == ALONE or at + 1 == end or roles[min(points[at + 1], LAST_LISTED)] != LETTER:
                    count = _add(word, text, last_seen, terms, count)
                    count = _add(previous * GOLDEN + word, text, last_seen, terms, count)
                    previous, word = word, salt
            for length in RUN_LENGTHS:
                if characters and at + length <= end:
                    run = salt * GOLDEN
                    for place in range(at, at + length):
                        run = (run ^ np.uint64(points[place])) * PRIME
                    count = _add(run, text, last_seen, terms, count)
        starts[text + 1] = count
    return terms[:count], starts


@compiled(inner=True)
def _add(term: np.uint64, text: int, last_seen: np.ndarray, terms: np.ndarray, count: int) -> int:
    """Add a term unless this text already has it, and return the new count."""
    bucket = (term * GOLDEN) >> SHIFT
    if last_seen[bucket] == text:
        return count
    last_seen[bucket] = text
    terms[count] = bucket
    return count + 1


def compile_hashing() -> None:
    term_matrix(["a"], 0, False)
