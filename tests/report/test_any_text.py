import warnings
from urllib.parse import quote

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from visiting import FIELDS, assert_links_lead_somewhere, pack_of, report_pages, visitor

from swarmdesk import engine
from swarmdesk.report.charts import influence
from swarmdesk.report.views.influence import Flow
from swarmdesk.report.wording import CONTROLS

AWKWARD = (
    "ann\x0bsmith",
    "山田太郎",
    "\x00",
    "\u202e",
    "\uffff",
    "$x^$",
    "]]>",
    "a\nb",
    "%",
    "हिन्दी",
)
TEXT = st.lists(st.text(max_size=12) | st.sampled_from(AWKWARD), min_size=1, max_size=4).map(
    "".join
)


@pytest.mark.further
@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.fixed_dictionaries(dict.fromkeys(FIELDS, TEXT)))
@example(dict.fromkeys(FIELDS, "".join(AWKWARD)))
def test_a_pack_with_any_text_in_every_field_has_a_report_and_a_dashboard(tmp_path, texts):
    run = engine.backtest(pack_of(texts), agents=40)
    with warnings.catch_warnings(action="error", category=UserWarning):
        pages = report_pages(run.run_id, tmp_path / "r.html")
    assert run.trades and run.lessons
    assert "Who influenced whom" in next(iter(pages.values()))
    assert not any(map(CONTROLS.search, pages.values()))
    assert_links_lead_somewhere(pages)
    market = quote(engine.explain(run.run_id).market_id, safe="")
    assert visitor().get(f"/runs/{run.run_id}/markets/{market}").status_code == 200


@settings(max_examples=15)
@given(TEXT)
@example("".join(AWKWARD))
def test_a_chart_takes_any_name_without_a_warning(name):
    flow = Flow(author=f"a{name}", source="outside", audience="informed", share=1)
    with warnings.catch_warnings(action="error"):
        svg = influence.flows([flow])
    assert ">a" in svg
    assert not CONTROLS.search(svg)
