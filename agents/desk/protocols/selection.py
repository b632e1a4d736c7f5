"""Protocols that choose among theses."""

from dataclasses import replace
from itertools import combinations

from swarmdesk.agents.desk.debate import theses
from swarmdesk.agents.desk.debate.floor import Floor
from swarmdesk.agents.desk.turns import Turn


def judges(floor: Floor) -> Turn:
    """Every pair is judged in both orders, and a win counts only if it survives the swap."""
    entries = floor.sealed("thesis", floor.panel)
    pairs = [order for pair in combinations(entries, 2) for order in (pair, pair[::-1])]
    rulings = floor.each("comparison", [("judge", pair) for pair in pairs])
    wins = {entry.seat: 0 for entry in entries}
    for ruling, swapped in zip(rulings[::2], rulings[1::2], strict=True):
        if ruling.choice == swapped.choice and ruling.choice in wins:
            wins[ruling.choice] += 1
    if rulings:
        tally = ", ".join(f"{seat} {count}" for seat, count in wins.items())
        floor.note("tally", "chair", Turn(f"Wins that survive the swap: {tally}."), rulings)
    return floor.pool([entry for entry in entries if wins[entry.seat] == max(wins.values())])


def search(floor: Floor) -> Turn:
    """Many theses are scored on the brief alone, and only the best on similar resolved markets."""
    brief, settings = floor.brief, floor.settings
    found: list[Turn] = []
    for _ in range(settings.theses):
        turn = floor.ask("proposal", "proposer", found)
        # After a failure it would hear the same again, and a model would be asked the same.
        if turn.failure or any(turn.text == old.text for old in found):
            break
        found.append(turn)
    if not found:
        return floor.pool(found)
    fair = theses.audit(brief, settings.flaws)
    errors = {turn.number: round(theses.error_of(turn, brief, fair), 6) for turn in found}
    best = sorted(found, key=lambda turn: errors[turn.number])[: settings.tested]
    scores = ", ".join(f"turn {turn.number} by {errors[turn.number]:.3f}" for turn in best)
    floor.note("score", "chair", Turn(f"These misweigh the brief least: {scores}."), found)

    gains, markets = floor.track_records.trial(best, brief, floor.question)
    merits = [gain - errors[turn.number] for turn, gain in zip(best, gains, strict=True)]
    winner = best[merits.index(max(merits))]
    text = "No similar market has resolved yet."
    if markets:
        earned = ", ".join(f"{gain:+.3f}" for gain in gains)
        where = "the one similar market" if markets == 1 else f"{markets} similar markets"
        text = f"In {where}, their log scores over the price were {earned}."
    text += f" Turn {winner.number} stands. {winner.text}"
    return floor.note("test", "chair", replace(winner, text=text, model=""), best)
