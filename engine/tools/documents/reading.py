"""Text, Markdown and PDF files as numbered sentences, each of which knows where it stands."""

import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from sentencex import segment  # type: ignore[import-untyped]

from swarmdesk.core import host
from swarmdesk.core.errors import InputError

MAX_BYTES = 50_000_000
MAX_PAGES = 200
MAX_CHARACTERS = 300_000  # of all the documents together: about 100 pages
LONGEST_SENTENCE = 1_000  # a longer one is cut up, since the extraction model reads no further
FEWEST_WORDS = 10
UNWRAPPED = 200  # where lines grow longer than this, each is a paragraph

_BULLET = re.compile(r"\s*(?:[-*•–]|\d{1,2}[.)])\s+")

Placed = tuple[str, str]  # a page or line, and text from there


@dataclass(frozen=True, slots=True)
class Sentence:
    id: str
    document: str
    place: str
    paragraph: int
    text: str


def read_documents(paths: Sequence[Path]) -> list[Sentence]:
    sentences: list[Sentence] = []
    size = 0
    for path in dict.fromkeys(paths):
        paragraphs = [(place, _tidied(text)) for place, text in _paragraphs_of(path)]
        size += sum(len(text) for _, text in paragraphs)
        _check_size(path, size)
        if (words := sum(len(text.split()) for _, text in paragraphs)) < FEWEST_WORDS:
            cause = f"has only {words} words" if words else "is empty"
            raise InputError(f"{path} {cause}. A scenario needs a few sentences of text.")
        for place, text in paragraphs:
            paragraph = len(sentences)
            for piece in _sentences(text):
                sentences.append(
                    Sentence(f"P{len(sentences) + 1}", path.name, place, paragraph, piece)
                )
    return sentences


def _check_size(path: Path, characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            f"With {path}, the documents are over the limit of {MAX_CHARACTERS:,} characters. "
            "Keep the parts that bear on the question."
        )


def _paragraphs_of(path: Path) -> list[Placed]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a document.")
    suffix = path.suffix.lower()
    if suffix == ".pdf" and data:
        return list(_unwrapped(_pdf_lines(path, data), titled=True))
    if suffix in (".doc", ".docx", ".odt", ".rtf", ".htm", ".html"):
        raise InputError(f"{path} is not text, Markdown or PDF. Save it as one of those.")
    try:
        text = data.decode("utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8, or as a PDF.") from None
    _check_size(path, len(text) // 2)  # before parsing; markup may be half of it
    if suffix in (".md", ".markdown"):
        return list(_markdown(text))
    lines = [(f"line {number}", line) for number, line in enumerate(text.splitlines(), 1)]
    return list(_unwrapped(lines))


def _markdown(text: str) -> Iterator[Placed]:
    """Its prose, without code, pictures or the addresses of links."""
    for block in MarkdownIt().enable("table").parse(text):
        if block.type == "inline" and block.map:
            parts = (
                part.content
                if part.type in ("text", "code_inline")
                else " " * ("break" in part.type)
                for part in block.children or ()
            )
            yield f"line {block.map[0] + 1}", "".join(parts)


def _pdf_lines(path: Path, data: bytes) -> list[Placed]:
    pages = [
        [line for line in page.splitlines() if line.strip()] for page in _pdf_pages(path, data)
    ]
    if sum(len(line.split()) for page in pages for line in page) < FEWEST_WORDS:
        raise InputError(
            f"{path} holds no text to speak of: it is blank, or scanned. Run it through OCR first, "
            "such as ocrmypdf."
        )
    if blank := sum(not page for page in pages):
        logging.getLogger("swarmdesk").warning(
            "%s: %d of %d pages have no text, and may be scanned.", path, blank, len(pages)
        )

    def shape(line: str) -> str:
        return re.sub(r"\d+", "0", line.strip())

    # Running heads and page numbers would land in the middle of a sentence.
    edges = Counter(each for page in pages for each in set(map(shape, page[:1] + page[-1:])))
    return [
        (f"page {number}", line)
        for number, page in enumerate(pages, 1)
        for at, line in enumerate(page)
        if 0 < at < len(page) - 1 or edges[shape(line)] < max(2, len(pages) / 2)
    ]


@host.log_level("pypdf", logging.ERROR)
def _pdf_pages(path: Path, data: bytes) -> list[str]:
    import pypdf

    pages: list[str] = []
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if len(reader.pages) > MAX_PAGES:
            raise InputError(
                f"{path} has {len(reader.pages):,} pages, over the limit of {MAX_PAGES}."
            )
        for page in reader.pages:
            pages.append(page.extract_text())
            _check_size(path, sum(map(len, pages)))
    except InputError:
        raise
    except pypdf.errors.FileNotDecryptedError:
        raise InputError(f"{path} needs a password. Save a copy without one.") from None
    except Exception as error:  # on a damaged file, pypdf raises built-in errors of every kind
        raise InputError(f"{path} cannot be read as a PDF: {error}.") from error
    return pages


def _unwrapped(lines: Sequence[Placed], titled: bool = False) -> Iterator[Placed]:
    """A paragraph ends at a blank line, before a bullet, or on a line that stops short.

    A PDF is `titled`: it has no blank line to set its first apart.
    """
    lengths = sorted(len(line) for _, line in lines if line.strip()) or [0]
    width = lengths[len(lengths) * 4 // 5]  # not the longest, which may be a link
    start, text, last = "", "", ""
    for place, raw in lines:
        line = raw.strip()
        room = len(last) + len(line.partition(" ")[0]) < 0.8 * width or width > UNWRAPPED
        headline = titled and text == lines[0][1].strip() and text[-1].isalnum()
        if not line or _BULLET.match(line) or ((room or headline) and not line[0].islower()):
            if text:
                yield start, text
            text = ""
        if not text:
            start, text = place, line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
        elif re.search(r"[a-z]-$", last) and line[0].islower():
            text = text[:-1] + line
        else:
            text += f" {line}"
        last = line
    if text:
        yield start, text


def _tidied(text: str) -> str:
    """Without ligatures, soft hyphens or control codes."""
    words = unicodedata.normalize("NFKC", text).split()
    return "".join(filter(str.isprintable, " ".join(words)))


def _sentences(paragraph: str) -> Iterator[str]:
    for sentence in segment("en", paragraph):
        for piece in re.findall(rf"\S.{{0,{LONGEST_SENTENCE}}}(?=\s|$)", sentence):
            yield piece.strip()
