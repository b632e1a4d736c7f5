"""What a sentence's verbs tell: who speaks, and who is for or against whom or what."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from swarmdesk.engine.tools.documents.references import QUOTED, WHO, Cast

_SPEECH = re.compile(
    r"\b(?:said|says?|told|tells|wrote|writes|added|adds|warn(?:ed|s)|argu(?:ed|es|ing)"
    r"|predict(?:ed|s)|insist(?:ed|s)|claim(?:ed|s)|believes?|thinks?|expects?|estimate[sd]"
    r"|report(?:ed|s)|announced|vow(?:ed|s)|promised|denie[sd]|puts|forecasts|doubts|fears"
    r"|gives(?=.*\bchance))\b"
)
_FOR = (
    r"support(?:s|ed|ing)?|back(?:s|ed|ing)|endors(?:es?|ed|ing)|prais(?:es|ed)|welcom(?:es|ed)"
    r"|defend(?:s|ed)|favou?r(?:s|ed)|join(?:s|ed)|(?:sid(?:es?|ed|ing)|stands?|stood|team\w* up"
    r"|allied|agree[sd]?|partnered) with|weight behind|all(?:y|ies) of|in favou?r of"
    r"|(?:lobb|campaign|push|call|vot)\w* for|to (?:approve|back|pass|accept)"
)
_AGAINST = (
    r"oppos(?:es?|ed|ing)|reject(?:s|ed)?|accus(?:es|ed)|critici[sz](?:es|ed)|attack(?:s|ed)"
    r"|condemn(?:s|ed)|blam(?:es|ed)|su(?:es|ed|ing)|denounc(?:es|ed)|challeng(?:es|ed)"
    r"|slam(?:s|med)|(?:disagree[sd]?|clash(?:es|ed)?|at odds) with|(?:critic|opponent|rival) of"
    r"|(?:lobb|campaign|vot|fight|fought|run|protest)\w* against|to (?:block|stop|veto)|ahead of"
)
_ATTITUDE = re.compile(rf"\b(?:(?P<warm>{_FOR})|{_AGAINST})\b(?P<passive> by)?")
_NEGATED = re.compile(
    r"(?:\b(?:not|never|no longer|refus\w+|declin\w+|yet|withdr\w+)|n't)(?: \w+){0,2} $"
)
_LINKING = (
    r"(?:,? (?:who|which|has|have|had|is|are|was|were|will|also|both|all|long|been|an?|now"
    r"|already|still|later|\w+ly))*,? $"
)
_GROUP = r"⟨\d+⟩(?:(?:,| and|, and) (?:the )?⟨\d+⟩)*"
_BESIDE = re.compile(rf"(⟨\d+⟩(?: and (?:the )?⟨\d+⟩)?){_LINKING}")
_TARGET = re.compile(rf"(?: (?!and |but |that |in |on )[\w.-]+,?){{0,4}}? (?P<who>{_GROUP})")
_CAUSE = re.compile(r" (?:to |for )?((?:[\w'-]+ ?){1,3})")
_ECHO = re.compile(rf"as (?:did|does|has|have|do) (?:[a-z]+ ){{0,3}}({_GROUP})")


@dataclass(frozen=True, slots=True)
class Attitude:
    holder: int
    sign: int
    target: int | str  # an entity, or the words for a cause


def speaker_of(text: str, cast: Cast) -> tuple[int | None, str]:
    """Who is quoted or reported, and what they say."""
    frame = QUOTED.sub(lambda quote: "_" * len(quote[0]), text)
    if source := re.search(rf"[Aa]ccording to (?:[a-z]+ ){{0,4}}{WHO},?", frame):
        return int(source[1]), text[: source.start()] + text[source.end() :]
    for verb in _SPEECH.finditer(frame):
        before, after = frame[: verb.start()], frame[verb.end() :]
        inverted = re.search(r"[_,] $", before) and re.match(rf" (?:[\w.]+ ){{0,3}}{WHO}", after)
        if inverted and not re.search(WHO, before):
            return int(inverted[1]), text[: verb.start()]
        if subjects := _subjects(before, cast):
            trailing = "_" in before or not re.search(r"\w", after)
            return subjects[0], text[: verb.start()] if trailing else text[verb.start() :]
    return None, text


def attitudes_in(text: str, cast: Cast) -> Iterator[Attitude]:
    frame = QUOTED.sub("_", text)
    for cue in _ATTITUDE.finditer(frame):
        before, after, sign = frame[: cue.start()], frame[cue.end() :], 1 if cue["warm"] else -1
        if _NEGATED.search(before):
            continue
        holders = _subjects(before, cast)
        if echo := _ECHO.search(after):
            holders += _entities(echo[1])
        targets: list[int | str] = []
        if named := _TARGET.match(after):
            targets += _entities(named["who"])
        elif (cause := _CAUSE.match(after)) and not cue["passive"]:
            targets.append(cause[1].strip())
        for holder in holders:
            for target in targets:
                if cue["passive"] and isinstance(target, int):
                    yield Attitude(target, sign, holder)
                elif holder != target:
                    yield Attitude(holder, sign, target)


def _subjects(before: str, cast: Cast) -> list[int]:
    """Those named right before a verb, or else the first actor of its sentence."""
    if (beside := _BESIDE.search(before)) and not before.endswith(" to "):
        between, new_clause = before[beside.end(1) :], before[: beside.start()].endswith("and ")
        if between[0] != "," or "wh" in between or new_clause:  # else it ends an aside
            return _entities(beside[1])
    actors = (int(each[1]) for each in re.finditer(rf"{WHO}(?!'s? (?!board|campaign))", before))
    return [entity for entity in actors if cast.kinds[entity] != "place"][:1]


def _entities(text: str) -> list[int]:
    return [int(number) for number in re.findall(WHO, text)]
