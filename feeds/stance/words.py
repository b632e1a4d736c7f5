"""Text cut into sentences of stemmed words."""

import re
import unicodedata
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_IRREGULAR_FORMS = """
be am is are was were been being|have has had having|do does did|go goes went gone going|win won
|lose lost|beat beaten|fall fell fallen|rise rose risen|sink sank sunk|hold held|lead led|leave left
|take took taken|make made|get got gotten|give gave given|come came|become became|keep kept|say said
|see saw seen|think thought|buy bought|sell sold|break broke broken|strike struck|run ran|meet met
|begin began begun|grow grew grown|shrink shrank shrunk|throw threw thrown|blow blew blown|pay paid
|withdraw withdrew withdrawn|overthrow overthrew overthrown|overtake overtook overtaken|tell told
|fly flew flown|shoot shot|slide slid|sweep swept|stand stood|uphold upheld|freeze froze frozen
|die dies died dying|drive drove driven|find found|hear heard|know knew known|feel felt|send sent
|speak spoke spoken|flee fled|leap leapt|cling clung|hang hung|dig dug|sit sat|veto vetoes vetoed
|agree agreed|free freed|guarantee guaranteed|bring brought|show shown|bleed bled|use used using
|forbid forbade forbidden|write wrote written|cancel cancelled cancelling
|repel repelled|expel expelled
"""
_BASE = {
    form: forms.split()[0] for forms in _IRREGULAR_FORMS.split("|") for form in forms.split()[1:]
}
_UNINFLECTED = word_set(
    "news this yes its his plus thus odds series always perhaps nothing something anything"
    " everything morning evening during spring united hope note here quite mets"
)
DETERMINERS = word_set("the a an his her its their")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?:https?://|www\.)\S+", " "),
        (r"[*_]", ""),
        ("\xa0", " "),
        (r" ?(?<![-=])(?:>=?|≥) ?(?=[$€£]?\d)", " above "),
        (r" ?(?:<=?|≤) ?(?=[$€£]?\d)(?!3+(?!\S))", " below "),  # <3 is a heart
        (r"(?i)\b(?:sub[- ]?|beneath )(?=[$€£]?\d)", "below "),
        (r"[’‘`]", "'"),
        (r"\bU\.S\.(?:A\.)?|\bUS\b", "USA"),
        (r"\bU\.K\.", "UK"),
        (r"(?i)\bs&p(?: ?500)?", "SP500"),
        (r"(?i)\bno\. ?1\b|#1\b", "number one"),
        (r"\b(Mr|Mrs|Ms|Dr|Jr|Sr|St|Sen|Gov|Rep|Inc|Corp|vs|[A-Z])\.", r"\1"),
        (r"(?i)\bwon'?t\b", "will not"),
        (r"(?i)\bcan'?t\b|\bcannot\b", "can not"),
        (r"(?i)\bain'?t\b", "is not"),
        (
            r"(?i)n't\b|(?:(?<=\bdo)|(?<=\b(?:is|IS))|(?<=\b(?:did|are|was|has))|(?<=\bdoes))nt\b",
            " not",
        ),
        (r"(?i)\bgonna\b", "going to"),
        (r"(?i)'ll\b", " will"),
        (r"(?i)'(?:re|m)\b", " are"),
        (r"(?i)'ve\b", " have"),
        (r"(?i)'d\b", " would"),
        (r"(?i)\b(it|he|she|that|there|what|who|here)'s\b", r"\1 is"),
        (r"(?i)\bno(?= (?:it|they|he|she|we|i|that|this|there) )", "no,"),  # an answer, unmarked
        (r"(?i)'s(?= (?:not|going|gone|been|done|never|got|a|the)\b)", " is"),
    ]
]
_SENTENCE_END = re.compile(r"(?<=[.!?…])[\"”')]{0,2}\s+|\n|(?<=\S) {2}")
_TOKEN = re.compile(
    r"\$?\d[\d,]{0,20}\d(?:\.\d+)?[^\W\d]{0,2}\b%?|\$?\d(?:\.\d+)?[^\W\d]{0,2}\b%?"
    r"|\$?\w+(?:'[sS]\b)?|[,;:()—–…]|(?<= )-(?= )|[§📈📉🚀]"
)
_AMOUNT = re.compile(r"\$?(\d[\d,]*(?:\.\d+)?)(k|m|bn|b|t|%|c|f)?")
_SCALE = {"k": 1e3, "m": 1e6, "b": 1e9, "bn": 1e9, "t": 1e12}
_PICTURES = {"📈": "up", "🚀": "up", "📉": "down"}
_ASKS = re.compile(
    r"(?i)\W{0,3}(?:(?:will|does|is|are|can|should|did|would) (?:the|it|he|she|they|we|you|anyone)"
    r"|(?:who|what|when|how|why|where) (?:will|would|does|do|did|is|are|can))\b"
)
PAUSE = ","


class Word(NamedTuple):
    text: str  # in lower case
    stem: str
    capital: bool
    determined: bool  # it follows an article or a possessive
    proper: bool  # its capital is not just the start of a sentence


def normalise(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def split_sentences(normalised: str) -> list[str]:
    return [part for part in _SENTENCE_END.split(normalised) if part.strip()]


def asks(sentence: str) -> bool:
    ending = sentence.rstrip(" \"”')")
    closing = "".join(takewhile(lambda mark: not mark.isalnum(), reversed(ending)))
    return "?" in closing or (not ending.endswith((".", "!")) and _ASKS.match(sentence) is not None)


def words_of(sentence: str) -> list[Word]:
    words: list[Word] = []
    determined = False
    for place, token in enumerate(_TOKEN.findall(sentence)):
        text = _PICTURES.get(token) or token.lower()
        if text in DETERMINERS:
            determined = True
            continue
        owner = text.endswith("'s")
        text = PAUSE if text in ",;:()—–…-" else text.removesuffix("'s")
        capital = token.lstrip("$")[:1].isupper()
        proper = capital and (place > 0 or token[1:2].isupper())
        words.append(Word(text, stem(text), capital, determined, proper))
        determined = owner
    return words


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """Inflections of one word get one stem, which need not be a word."""
    word = word.lstrip("$")
    if word in _BASE:
        word = _BASE[word]
    elif word in ("hoped", "hoping", "hopes"):
        return "hope"
    elif word in _UNINFLECTED or len(word) < 4:
        return word
    elif word.endswith(("ies", "ied")) and len(word) > 4:
        word = word[:-3] + "y"
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")):
        return stem(word[:-1])
    elif word.endswith("ing") and len(word) > 5:
        word = word[:-3]
    elif word.endswith("ed") and not word.endswith("eed") and len(word) > 4:
        word = word[:-2]
    if len(word) > 3 and word[-1] == "e":
        word = word[:-1]
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "s0" else word


def amount(word: str) -> float | None:
    """The quantity that a word spells, unless it looks like a year."""
    match = _AMOUNT.fullmatch(word)
    if not match or re.fullmatch(r"(?:19|20)\d\d", word):
        return None
    return float(match[1].replace(",", "")) * _SCALE.get(match[2], 1.0)
