import re
import textwrap
from pathlib import Path

import pytest
from fpdf import FPDF
from pypdf import PdfWriter

from swarmdesk.core.errors import InputError
from swarmdesk.engine.tools.documents import offline, reading
from swarmdesk.engine.tools.documents.drafting import new_scenario
from swarmdesk.engine.tools.documents.names import Span
from swarmdesk.engine.tools.documents.reading import read_documents
from swarmdesk.engine.tools.scenarios import check_scenario

ARTICLE = Path(__file__).parents[2] / "docs/examples/port-strike.md"
QUESTION = "Will the strike shut Port Halden?"
PEOPLE = "Ana Ruiz|Ben Ruiz|Ruiz|Tom Hale|Hale|Mayor|Green Halden"
GROUPS = "Dock Workers Union|DWU|Acme Ports|Acme"


def texts(path):
    return [sentence.text for sentence in read_documents([path])]


def pdf_of(paragraphs, path):
    class Paged(FPDF):
        def footer(self):
            self.set_y(-15)
            self.cell(text=f"The Halden Post, page {self.page_no()}")

    pdf = Paged(format=(148, 210))
    pdf.set_font("Helvetica", size=11)
    pdf.add_page()
    for paragraph in paragraphs:
        pdf.multi_cell(0, 6, paragraph, align="L")
        pdf.ln(3)
    pdf.output(path)
    return path


@pytest.fixture
def draft(tmp_path, monkeypatch):
    """The rules on their own: the names are marked from a list."""

    def mark(sentences, on_progress):
        pattern = re.compile(f"({PEOPLE})|{GROUPS}")
        return [
            [Span(*m.span(), "person" if m[1] else "organisation") for m in pattern.finditer(text)]
            for text in sentences
        ]

    monkeypatch.setattr(offline, "find_names", mark)

    def write(text, name="notes.txt", **options):
        (tmp_path / name).write_text(text)
        options = {"out": tmp_path / "out.toml"} | options
        question = "Will the strike shut the port?"
        return new_scenario([tmp_path / name], question, **options).settings.world

    return write


def ties(world):
    return {(t.source, t.kind, t.target) for t in world.relations if t.kind != "linked"}


def test_text_markdown_and_pdf_give_the_same_sentences(tmp_path):
    paragraphs = [p.strip("#* \n").replace("`", "") for p in ARTICLE.read_text().split("\n\n")]
    (tmp_path / "a.txt").write_text("\r\n".join(paragraphs), encoding="utf-8-sig")
    pdf = pdf_of(paragraphs, tmp_path / "a.pdf")
    assert texts(tmp_path / "a.txt") == texts(ARTICLE) == texts(pdf)
    places = [sentence.place for sentence in read_documents([pdf])]
    assert (places[0], places[-1]) == ("page 1", "page 2")


def test_one_long_line_does_not_break_wrapped_text(tmp_path):
    paragraphs = ARTICLE.read_text().split("\n\n")[2:5]
    wrapped = [textwrap.fill(paragraph, 60) for paragraph in paragraphs]
    (tmp_path / "a.txt").write_text("\n\n".join([*wrapped, "https://example.com/" + "a" * 300]))
    assert texts(tmp_path / "a.txt")[:-1] == texts(ARTICLE)[2:11]


def test_markdown_loses_its_markup_and_code(tmp_path):
    (tmp_path / "a.md").write_text(
        "# A *bold* plan\n\n```\ncode here\n```\n\n- See [the union's letter](http://x.example)\n"
        "  of Monday.\n- Nothing has moved since.\n"
    )
    found = [(each.place, each.text) for each in read_documents([tmp_path / "a.md"])]
    assert found == [
        ("line 1", "A bold plan"),
        ("line 7", "See the union's letter of Monday."),
        ("line 9", "Nothing has moved since."),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b" \n", "is empty"),
        ("a.pdf", b"", "is empty"),
        ("a.md", b"# Just a title", "only 3 words"),
        ("a.txt", "caf\xe9 ".encode("latin-1") * 20, "not UTF-8"),
        ("a.pdf", b"%PDF-1.4 and then nothing", "cannot be read as a PDF"),
        ("a.docx", b"PK", "Save it as one of those"),
        ("a.txt", b"word " * (reading.MAX_CHARACTERS // 4), "over the limit of 300,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_document_gets_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_documents([tmp_path / name])


@pytest.mark.parametrize(
    ("pages", "password", "cause"),
    [(2, None, "scanned.*OCR"), (201, None, "201 pages"), (1, "secret", "needs a password")],
)
def test_a_pdf_that_gives_no_text_says_why(tmp_path, pages, password, cause):
    pdf = PdfWriter()
    for _ in range(pages):
        pdf.add_blank_page(100, 100)
    if password:
        pdf.encrypt(password)
    pdf.write(tmp_path / "a.pdf")
    with pytest.raises(InputError, match=cause):
        read_documents([tmp_path / "a.pdf"])


def test_short_names_titles_and_pronouns_find_their_owners(draft):
    world = draft(
        'The Dock Workers Union met on Monday. "The strike will shut the port," said Ana Ruiz, '
        "the union's leader. She accused Acme Ports of bad faith. Acme chief executive Tom Hale "
        "criticised the DWU. He said that the strike would not shut the port."
    )
    assert ties(world) == {
        ("Ana Ruiz", "member", "Dock Workers Union"),
        ("Ana Ruiz", "opponent", "Acme Ports"),
        ("Tom Hale", "member", "Acme Ports"),
        ("Tom Hale", "opponent", "Dock Workers Union"),
    }
    sides = {entity.name: entity.stance > 0 for entity in world.entities}
    assert sides == {
        "Ana Ruiz": True,
        "Dock Workers Union": True,
        "Tom Hale": False,
        "Acme Ports": False,
    }
    claims = [(claim.account, claim.stance > 0, claim.passage) for claim in world.claims]
    assert claims == [("Ana Ruiz", True, "P2"), ("Tom Hale", False, "P5")]
    assert world.claims[0].text == "The strike will shut the port."


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Tom Hale is backed by Acme Ports.", {("Acme Ports", "ally", "Tom Hale")}),
        ("Tom Hale has not endorsed Ana Ruiz.", set()),
        ("Tom Hale, who met Acme Ports, opposes Ana Ruiz.", {("Tom Hale", "opponent", "Ana Ruiz")}),
        (
            "Ben Ruiz spoke first. Ana Ruiz spoke next. Ruiz praised Tom Hale.",
            {("Ana Ruiz", "ally", "Tom Hale")},
        ),
    ],
)
def test_who_is_for_whom(draft, sentence, expected):
    assert ties(draft(f"The strike will shut the port. {sentence}")) == expected


def test_neither_a_title_nor_a_group_is_taken_for_a_person(draft):
    world = draft(
        "Mayor Ana Ruiz, the union leader, said that the strike will shut the port. "
        "Green Halden, a campaign group, opposes Ruiz."
    )
    kinds = {entity.name: entity.kind for entity in world.entities}
    assert kinds == {"Ana Ruiz": "person", "Green Halden": "organisation"}
    assert [claim.account for claim in world.claims] == ["Ana Ruiz"]


def test_stated_odds_lean_from_the_opening_price(draft):
    text = "Tom Hale said on Monday that there is a 30% chance that the strike will shut the port."
    assert draft(text).claims[0].stance == -0.42
    assert draft(text, price=0.1, force=True).claims[0].stance == 0.67


def test_edits_are_not_overwritten_and_no_text_becomes_a_setting(draft, tmp_path):
    text = 'The strike will shut the port """ {price} \\ \x1b[2J\n[desk]\nbankroll = 1 or so.'
    draft(text, name="a\ndesk.bankroll = 1\n#.txt")
    assert check_scenario(tmp_path / "out.toml").settings.desk.bankroll == 10_000
    with pytest.raises(InputError, match="may hold your edits"):
        draft(text)
    with pytest.raises(InputError, match="one of the documents"):
        draft(text, out=tmp_path / "notes.txt", force=True)


def test_a_document_on_something_else_is_refused(draft):
    with pytest.raises(InputError, match="name no stakeholder"):
        draft("Mix the flour and the water. Leave the dough in a warm place overnight.")


@pytest.mark.further
def test_an_article_becomes_a_scenario_with_the_real_model(tmp_path):
    world = new_scenario([ARTICLE], QUESTION, out=tmp_path / "a.toml").settings.world
    stances = {entity.name: entity.stance for entity in world.entities}
    assert min(stances[name] for name in ("Marta Okonkwo", "Harbour Workers Union")) > 0
    assert max(stances[name] for name in ("Daniel Reeves", "Chamber of Commerce")) < 0
    assert ("National Transport Federation", "ally", "Harbour Workers Union") in ties(world)
    passages = {passage.id: passage for passage in world.passages}
    lines = ARTICLE.read_text().splitlines()
    assert len(world.claims) > 10
    for claim in world.claims:
        passage = passages[claim.passage]
        assert claim.text[:-1] in passage.text
        assert passage.text in lines[int(passage.where.split()[-1]) - 1]
