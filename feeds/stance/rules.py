"""The views of a text's clauses, added up."""

from dataclasses import dataclass, replace

from swarmdesk.feeds.stance.amounts import view_of_amount
from swarmdesk.feeds.stance.claims import Claim
from swarmdesk.feeds.stance.clauses import Clause, Parse
from swarmdesk.feeds.stance.events import view_of_event
from swarmdesk.feeds.stance.fortunes import view_of_drift, view_of_fortune, view_of_restatement
from swarmdesk.feeds.stance.odds import QUOTES
from swarmdesk.feeds.stance.scenes import (
    DIRECT,
    FAINT,
    INDIRECT,
    Scene,
    View,
    actor_of,
    any_has,
    flips,
    foreign,
)
from swarmdesk.feeds.stance.verdicts import is_outright, trade_of, verdict_of

SHORT = 8  # clauses
TRADE = 3.0  # "Buying NO" outweighs whatever reasons come with it


@dataclass(frozen=True, slots=True)
class Judgement:
    score: float  # toward YES; 1 is one plain statement
    odds: float | None
    explicit: bool  # it rests on a verdict, a forecast or a negation, and not on mere direction


def judge(text: Parse, claim: Claim, quoted: bool) -> Judgement:
    """`quoted`: the text cites the question, and so is about it."""
    scene = _opening_scene(text, claim, quoted)
    # A long text wanders, so its pronouns and asides count only just after the subject.
    rambling = len(text.clauses) > SHORT and not quoted
    distance = SHORT  # in clauses, since the subject was named
    views: list[float] = []
    verdicts, odds, explicit = 0.0, None, False
    latest, floated = 0, False  # the side of the latest view, and whether it awaits an answer
    for clause in text.clauses:
        view = _view_of(clause, scene) if _could_bear(clause, scene) else None
        verdict = verdict_of(clause, scene, bool(latest)) * clause.weight
        distance = 0 if clause.names & (claim.proper or claim.topic) else distance + 1
        if rambling and distance > 1:
            view = view if view and view.of_rival and view.value * claim.sign < 0 else None
            verdict = verdict if is_outright(clause) else 0.0
        if trade := trade_of(clause):
            views.append(TRADE * trade * clause.weight)
            latest, explicit = 0, True
        elif clause.chance is not None:
            side = _side_of_chance(clause, view, scene, latest if floated else 1)
            if view and view.of_rival:  # the rest of a rival's chance may not be the subject's
                views.append(side * (2 * clause.chance - 1))
            elif side:
                odds = clause.chance if side > 0 else round(1 - clause.chance, 8)
        elif verdict and (floated or not view):
            refutes = any_has(clause.terms, "refute")
            if latest and (floated or refutes):
                views[-1], floated = latest * verdict, False
            else:  # "It won't happen, count on it" stresses the denial
                stresses = verdicts < 0 < verdict and len(clause.terms) == 1
                verdicts += -verdict if stresses else verdict
            explicit = True
        elif view:
            views.append(view.value * claim.sign * clause.weight)
            latest, floated = (1 if view.value * claim.sign > 0 else -1), clause.floated
            foretold = any_has(clause.terms, "future") and not foreign(clause.terms, claim)
            explicit |= (view.negated or foretold) and clause.weight > 0
        scene = _scene_after(clause, scene)
    score = _total(views, verdicts)
    if rambling and abs(score) <= INDIRECT:
        score = 0.0
    return Judgement(score, text.price if odds is None else odds, explicit)


def _total(views: list[float], verdicts: float) -> float:
    score = sum(views)
    # In "Yes, it will be rejected" the yes agrees with the writer, and not with the question.
    if abs(score) < FAINT or score * verdicts > 0 or (verdicts < 0 and score < DIRECT):
        score += verdicts
    # A draw goes to the last word.
    return score or next((view * FAINT for view in reversed(views) if view), 0.0)


def _could_bear(clause: Clause, scene: Scene) -> bool:
    """Amid talk of other things, only the question's own verb or a contest is worth a look."""
    claim = scene.claim
    return (
        scene.near
        or not scene.chatty
        or clause.chance is not None
        or any(term.stems == claim.verb for term in clause.terms)
        or ("contest" in claim.poles and any_has(clause.terms, "contest.up", "contest.down"))
    )


def _view_of(clause: Clause, scene: Scene) -> View | None:
    return (
        view_of_amount(clause, scene)
        or view_of_event(clause, scene)
        or view_of_fortune(clause, scene)
        or view_of_restatement(clause, scene)
        or view_of_drift(clause, scene)
    )


def _opening_scene(text: Parse, claim: Claim, quoted: bool) -> Scene:
    on_topic = quoted or bool(text.names & claim.topic)
    # The question's own verb is no sign of its field: crowds erupt too.
    same_field = any(stems != claim.verb and field in claim.fields for field, stems in text.fields)
    elsewhere = any(field not in claim.fields and claim.fields for field, _ in text.fields)
    return Scene(
        claim,
        names_subject=quoted or bool(text.names & claim.subject),
        anonymous=bool(claim.proper) and not quoted and not text.names & claim.proper,
        on_topic=on_topic,
        chatty=sum(foreign(clause.terms, claim) for clause in text.clauses) > 1,
        near=on_topic or same_field,
        other_field=elsewhere and not same_field and not on_topic,
    )


def _scene_after(clause: Clause, scene: Scene) -> Scene:
    """The next clause's pronouns point to this one's actor."""
    terms = clause.terms
    actions = (
        at
        for at, term in enumerate(terms)
        if at and (term.has("auxiliary", "copula") or term.poles) and not term.has("opine")
    )
    actor = actor_of(terms[: next(actions, len(terms))], scene)
    if actor in ("writer", "other") and scene.on_topic:
        actor = "subject" if clause.names & scene.claim.subject else scene.actor
    byline = all(term.names & scene.claim.subject or term.has("opine") for term in terms)
    speaking = scene.speaking or (byline and actor == "subject" and bool(clause.names))
    unchanged = actor == scene.actor and speaking == scene.speaking
    return scene if unchanged else replace(scene, actor=actor, speaking=speaking)


def _side_of_chance(clause: Clause, view: View | None, scene: Scene, topic: int) -> int:
    """1 where the stated chance is that of YES, −1 of NO, and 0 of something else."""
    claim, terms = scene.claim, clause.terms
    if view:
        return claim.sign * (1 if view.value > 0 else -1)
    mark = next(at for at, term in enumerate(terms) if term.has("odds"))
    sources = (
        at for at in range(mark) if terms[at].has("opine") or QUOTES.fullmatch(terms[at].word.text)
    )
    source, after = max(sources, default=-1), terms[mark + 1 :]
    if any(term.stems == claim.verb for term in after) and not foreign(after, claim):
        own = not foreign(terms[source + 1 : mark], claim)  # "a 70% chance of a cut"
        return claim.sign * flips(after) if own else 0
    if foreign(terms[source + 1 :], claim) and not clause.names & claim.subject:
        return 0
    if any(term.poles and term.names and not term.has("verb", "occur") for term in after):
        return 0
    answers_no = len(after) <= 2 and any(term.word.text == "no" for term in after)
    return -1 if answers_no else (topic or 1) * flips(after)
