"""The ways in which real providers refuse, count and cut, each from a server on loopback."""

import json
from email.utils import formatdate
from time import time

import pytest
from builders import T0, one_market
from scripted import Say, valid
from seated import first, meet, said

from swarmdesk.agents.models import prices, recording
from swarmdesk.agents.models.errors import Halted
from swarmdesk.agents.models.refusals import wait_asked
from swarmdesk.agents.models.settings import Model
from swarmdesk.feeds.posts import Post

pytestmark = pytest.mark.usefixtures("short_pauses")


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"retry-after": "4.5"}, None, 4.5),
        ({"retry-after": "7"}, {"message": "Try again in 1s."}, 7),
        ({}, {"message": "Rate limit reached. Please try again in 1m2.5s."}, 62.5),
        ({}, {"message": "Please try again in 340ms."}, 0.34),
        ({}, {"message": "Please retry after 7 seconds."}, 7),
        ({}, [{"error": {"details": [{"retryDelay": "14s"}]}}], 14),
        ({}, {"retry_after": 3}, 3),
        ({}, {"retry_after_ms": 250}, 0.25),
        ({}, {"message": "Limit 30000, used 29000. Try again later."}, None),
    ],
)
def test_a_wait_is_read_wherever_a_server_gives_it(headers, body, seconds):
    assert wait_asked(headers, body) == pytest.approx(seconds)


@pytest.mark.parametrize(
    "refusal",
    [
        lambda r: Say("", 429, {"Retry-After": "0.6"}),
        lambda r: Say("", 429, {"Retry-After": formatdate(time() + 2, usegmt=True)}),
        lambda r: Say("Please try again in 600ms.", 429),
        lambda r: Say(status=503, body='[{"error": {"details": [{"retryDelay": "0.6s"}]}}]'),
    ],
    ids=["a fraction", "a date", "the message", "a field"],
)
def test_the_wait_is_kept_and_the_debate_is_not_lost(refusal):
    record, requests = meet(first(refusal))
    assert said(record.decisions[0]) == 0.7
    assert requests[1].time - requests[0].time >= 0.6


def test_a_403_for_one_flagged_prompt_fails_that_turn_alone():
    error = {"message": "Your input was flagged", "metadata": {"reasons": ["violence"]}}

    def moderated(request):
        flagged = request.data.get("you") == "reporter"
        return Say(status=403, body=json.dumps({"error": error})) if flagged else valid(request)

    record, _ = meet(moderated, debate_panel="reporter,pollster")
    failures = [turn.failure for turn in record.decisions[0].debate if turn.failure]
    assert failures == ["HTTP 403: Your input was flagged: violence"]


@pytest.mark.parametrize("status", [403, 429, 503])
def test_a_server_that_refuses_every_request_stops_the_run(status):
    with pytest.raises(Halted, match=f"HTTP {status}: Not now"):
        meet(lambda request: Say("Not now.", status))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (
            {"detail": [{"loc": ["body", "response_format"], "msg": "Extra inputs"}]},
            "body.response_format: Extra inputs",
        ),
        ({"error": {"message": "Provider error", "metadata": {"raw": "bad enum"}}}, "bad enum"),
        ({}, "set llm.structured=false"),
    ],
)
def test_a_422_is_explained(body, cause):
    record, _ = meet(lambda request: Say(status=422, body=json.dumps(body)))
    assert cause in record.failures[0].debate[0].failure


@pytest.mark.parametrize(
    ("completion", "details"),
    [(20, {"reasoning_tokens": 900}), (920, {"reasoning_tokens": 900}), (20, None)],
    ids=["apart, as xAI", "within, as OpenAI", "only in the total, as Gemini"],
)
def test_thinking_is_paid_for_once(completion, details):
    usage = {"prompt_tokens": 100, "completion_tokens": completion, "total_tokens": 1_020}
    extra = {"usage": usage | {"completion_tokens_details": details}}
    meet(lambda r: Say(valid(r), extra=extra), llm_input_price=1, llm_output_price=10)
    spent = recording.spent("test")
    assert (spent.tokens, spent.dollars) == (1_020, pytest.approx(0.0093))


def test_a_thinking_model_behind_any_host_gets_its_room_under_the_name_that_it_takes():
    def reasoner(request):
        if "max_tokens" in request.body:
            return Say("'max_tokens' is not supported. Use 'max_completion_tokens' instead.", 400)
        if "temperature" in request.body:
            return Say("Unsupported value: 'temperature' does not support 0.", 400)
        return Say(valid(request), cut_off=request.body["max_completion_tokens"] < 4_000)

    record, requests = meet(reasoner, llm_retries=0)
    assert (said(record.decisions[0]), len(requests)) == (0.7, 3)


@pytest.mark.parametrize(
    ("read", "fingerprint", "warned"),
    [
        (4_096, "", True),
        (2_050, "fp_ollama", True),
        (6_000, "fp_ollama", False),
        (6_000, "", False),
    ],
)
def test_a_prompt_that_was_cut_in_silence_is_warned_of(read, fingerprint, warned, caplog):
    posts = [
        Post(T0, "news", "wire", f"Item {n}. " + "Word " * 60, market_id="m") for n in range(50)
    ]
    usage = {"prompt_tokens": read, "completion_tokens": 20, "total_tokens": read + 20}
    extra = {"usage": usage, "system_fingerprint": fingerprint}
    pack = one_market([0.5], posts=tuple(posts))
    meet(lambda r: Say(valid(r), extra=extra), pack, llm_brief_tokens=12_000)
    assert ("OLLAMA_CONTEXT_LENGTH" in caplog.text) == warned


def test_a_price_is_that_of_whoever_serves_the_model(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)

    def price(name, url=None):
        return prices.dollars(Model(name=name, url=url), 1_000_000, 0)

    assert price("gpt-4o") == 2.5
    assert price("gpt-4o", "http://127.0.0.1:8080/v1") is None
    groq = price("openai/gpt-oss-120b", "https://api.groq.com/openai/v1")
    assert 0 < groq != price("gpt-oss-120b", "https://api.cerebras.ai/v1") > 0
