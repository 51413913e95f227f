"""Cuts free text into words, in any script, and counts them."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer

WORD_BUCKETS = 1 << 13
WORD = re.compile(r"\w\w+")
# Thai, Lao, Tibetan, Myanmar, Khmer, Japanese and Chinese put no spaces between words.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]+")
# A Korean syllable or an emoji is a word by itself.
LONE_WORD = "[\uac00-\ud7af\u2600-\u27bf\U0001f300-\U0001faff]"
CHARACTERS_A_WORD = 2
# The scripts in daily use have their marks below this code point.
LAST_MARK = 0xFFFF


def count_words(texts: Sequence[str], any_script: bool) -> sparse.csr_matrix:
    """A row of hashed counts for each text. Without ``any_script``, a word is any run of two or more letters."""
    if not texts:
        return sparse.csr_matrix((0, WORD_BUCKETS))
    analyzer = words if any_script else _spaced_words
    return HashingVectorizer(n_features=WORD_BUCKETS, analyzer=analyzer, alternate_sign=False, norm=None).transform(
        texts
    )


def words(text: str) -> list[str]:
    """In a script without spaces, each character and each pair of neighbours stands in for a word."""
    if text.isascii():
        return _spaced_words(text)
    text = unicodedata.normalize("NFKC", text).lower()
    found = _marked_word().findall(UNSPACED.sub(" ", text))
    for run in UNSPACED.findall(text):
        found += [*run, *(run[start : start + 2] for start in range(len(run) - 1))]
    return found


def length_in_words(text: str) -> float:
    unspaced = sum(map(len, UNSPACED.findall(text)))
    return len(UNSPACED.sub(" ", text).split()) + unspaced / CHARACTERS_A_WORD


def _spaced_words(text: str) -> list[str]:
    return WORD.findall(text.lower())


@cache
def _marked_word() -> re.Pattern[str]:
    """`WORD`, which would otherwise break at each vowel sign of Hindi, Tamil and their relatives."""
    marks = "".join(chr(point) for point in range(LAST_MARK) if unicodedata.category(chr(point))[0] == "M")
    return re.compile(rf"[\w{marks}]{{2,}}|{LONE_WORD}")
