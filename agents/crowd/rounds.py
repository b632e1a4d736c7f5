"""The kernel of a round: each agent reads its feed, reacts, writes and forms its orders."""

from typing import NamedTuple

import numpy as np

from swarmdesk.agents.crowd.layout import COUNTS, INTENT, MIND_BYTES, PAGE, REPOST, SLOTS, VOTE
from swarmdesk.agents.crowd.reacting import cast_vote, change_ties
from swarmdesk.agents.crowd.reading import feel, read_feed, recall_tips
from swarmdesk.agents.crowd.trading import form_intents
from swarmdesk.agents.crowd.trust import shift_trust
from swarmdesk.agents.crowd.writing import note_motive, write_post, write_reply
from swarmdesk.core.compiled import Array, Record, at, bits, draw, helper, lean_kernel, stirred
from swarmdesk.core.vectors import fetch
from swarmdesk.feeds.layout import (
    ACCOUNT_BYTES,
    AGREEMENT,
    NOBODY,
    OBJECTION,
    POST,
    QUOTE,
    REDDIT,
    TWITTER,
)

# Each use of `draw` has its own turns, so that one choice never shifts another.
POST_TURN, FEEL_TURN, REACT_TURN = 16, 256, 512
THIRD = 1 << 21  # three chances are cut from each draw


class Stage(NamedTuple):
    """What a round works on. An agent writes to its own mind and account only."""

    minds: Array
    accounts: Array
    posts: Array
    cards: Array
    topics: Array
    types: Array
    rules: Array
    retired: int
    key: int
    trade_key: int = NOBODY  # NOBODY if the crowd does not trade


class Output(NamedTuple):
    votes: Array
    reposts: Array
    drafts: Array
    intents: Array
    counts: Array


def take_round(agents: Array, feeds: Array, stage: Stage) -> Output:
    output = Output(
        np.empty(feeds.size + 1, VOTE),
        np.empty(len(agents), REPOST),
        np.empty(2 * len(agents), POST),
        np.empty(SLOTS * len(agents), INTENT),
        np.zeros(1, COUNTS),
    )
    _take_turns(agents, feeds, np.empty(1, PAGE), stage, output)
    for name in ("votes", "reposts", "drafts", "intents"):  # frees the room left over
        getattr(output, name).resize(output.counts[name].item(), refcheck=False)
    return output


@lean_kernel
def _take_turns(agents: Array, feeds: Array, pages: Array, stage: Stage, output: Output) -> None:
    rule, counts, key, page = stage.rules[0], output.counts[0], stage.key, pages[0]
    for row in range(len(agents)):
        agent, coming = agents[row], min(row + 1, len(agents) - 1)
        fetch(stage.minds, agents[coming], MIND_BYTES)
        fetch(stage.accounts, agents[coming], ACCOUNT_BYTES)
        mind, account = stage.minds[agent], stage.accounts[agent]
        kind = stage.types[mind.type]
        if kind.hears_early:
            recall_tips(mind, stage.topics, agent)
        read, count = read_feed(feeds[row], mind, stage.cards, kind, rule, page)
        counts.reads += read
        for card in feeds[coming]:
            fetch(stage.cards, card, 1)
        felt = feel(page, count, kind, rule, bits(key, agent, FEEL_TURN))
        drafted = counts.drafts
        _react(agent, mind, account, page, felt, stage, output)
        if draw(key, agent, POST_TURN) < kind.posts:
            draft = output.drafts[counts.drafts]
            wrote = write_post(agent, mind, account, stage.topics, rule, key, draft)
            counts.drafts += wrote
            counts.posts += wrote
        for place in range(drafted, counts.drafts):
            note_motive(mind, page, count, stage.cards, output.drafts[place])
        if stage.trade_key != NOBODY:
            counts.intents = form_intents(
                agent,
                mind,
                kind,
                stage.topics,
                rule,
                stage.trade_key,
                page.due,
                output.intents,
                counts.intents,
            )


@helper
def _react(
    agent: int, mind: Record, account: Record, page: Record, felt: int, stage: Stage, output: Output
) -> None:
    """It may vote on each of these posts, and pass on one and answer one."""
    rule, counts, key = stage.rules[0], output.counts[0], stage.key
    shared, answered, form = NOBODY, NOBODY, QUOTE
    luck = bits(key, agent, REACT_TURN)
    for place in range(felt):
        row = at(page.felt[place])
        card, side = stage.cards[at(page.card[row])], 1 if page.liking[row] > 0 else -1
        vote, luck = output.votes[at(counts.votes)], stirred(luck)
        cast = cast_vote(mind, card, side, stage.retired, len(stage.posts), vote)
        if cast:
            shift_trust(mind, card.author, rule.like_trust * side, rule)
            counts.votes += 1
            counts.likes += vote.up > 0
            counts.dislikes += vote.down > 0
            counts.undos += cast < 0
        change_ties(mind, account, card, side, rule, (luck >> 42) / THIRD, counts)
        tweetable = (card.platform != REDDIT) & (account.reads[TWITTER] > 0)
        wants_to_share = (luck >> 21 & THIRD - 1) / THIRD < rule.reposts
        if wants_to_share & tweetable & (cast > 0) & (side > 0):
            shared = card.post
        urge = (luck & THIRD - 1) / THIRD
        if urge < rule.comments + rule.quotes * tweetable:
            answered = card.post
            form = QUOTE if urge >= rule.comments else AGREEMENT if side > 0 else OBJECTION
    if shared != NOBODY:
        output.reposts[counts.reposts].agent, output.reposts[counts.reposts].post = agent, shared
        counts.reposts += 1
    if answered != NOBODY and (account.reads[TWITTER] or account.reads[REDDIT]):
        write_reply(
            agent,
            mind,
            account,
            stage.topics,
            stage.posts[answered],
            stage.retired + answered,
            form,
            key,
            output.drafts[counts.drafts],
        )
        counts.drafts += 1
        counts.quotes += form == QUOTE
        counts.comments += form != QUOTE
