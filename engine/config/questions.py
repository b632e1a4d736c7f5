"""The question that a user asks of posts or documents."""

from swarmdesk.core.errors import InputError
from swarmdesk.feeds.stance.claims import MAX_CHARACTERS


def check_question(question: str) -> str:
    """Returns it on one line."""
    question = " ".join(question.split())
    if not any(map(str.isalpha, question)):
        raise InputError('--question needs words, such as "Will the strike shut the port?".')
    if len(question) > MAX_CHARACTERS:
        raise InputError(f"--question may have {MAX_CHARACTERS} characters, not {len(question):,}.")
    return question
