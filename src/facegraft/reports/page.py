"""Self-contained HTML pages. A plain string is always text: only `Html` is markup."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from facegraft.media.picture import Picture
from facegraft.media.writing import encode_picture

# A page can show what it holds, and can neither run nor fetch anything.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
STYLE = """
:root { color-scheme: light dark; --rule: #8885; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.5rem; border-bottom: 1px solid var(--rule); }
p, li { max-width: 52rem; overflow-wrap: anywhere; }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums; }
caption { text-align: left; font-weight: 600; }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid var(--rule); }
td { white-space: nowrap; }
th:first-child, td:first-child { text-align: left; padding-left: 0; }
.gallery { display: flex; flex-wrap: wrap; gap: 1rem 1.5rem; align-items: start; }
.table { overflow-x: auto; }
figure { margin: 0; display: table; }
figcaption { display: table-caption; caption-side: bottom; font-size: 13px; }
figcaption { overflow-wrap: anywhere; }
img, svg { max-width: 100%; height: auto; display: block; }
svg text { fill: currentColor; font-size: 12px; }
"""


@dataclass(frozen=True)
class Html:
    markup: str


type Content = Html | str


def element(tag: str, /, *content: Content, **attributes: object) -> Html:
    """Any element. In an attribute's name, `_` stands for `-`, and a last one is dropped."""
    opening = tag + "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for name, value in attributes.items()
    )
    if tag in ("img", "meta"):
        return Html(f"<{opening}>")
    inner = "".join(part.markup if isinstance(part, Html) else escape(part) for part in content)
    return Html(f"<{opening}>{inner}</{tag}>")


def page(title: str, *body: Content) -> bytes:
    """The whole document, in UTF-8."""
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", Html(STYLE)),
    )
    document = element("html", head, element("body", element("h1", title), *body), lang="en")
    return f"<!DOCTYPE html>\n{document.markup}\n".encode(errors="replace")


def section(heading: str, *content: Content) -> Html:
    return element("section", element("h2", heading), *content)


def paragraph(*content: Content) -> Html:
    return element("p", *content)


def bullets(items: Iterable[Content]) -> Html:
    return element("ul", *(element("li", item) for item in items))


def table(caption: str, header: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Html:
    lines = [element("tr", *(element("th", cell) for cell in header))]
    lines += (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    return element("div", element("table", element("caption", caption), *lines), class_="table")


def figure(picture: Picture, caption: str) -> Html:
    """The picture, embedded as a JPEG that carries the provenance label and nothing private."""
    jpeg = encode_picture(picture.without_private_metadata(), ".jpg")
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    image = element("img", src=source, alt=caption)
    return element("figure", image, element("figcaption", caption))


def gallery(items: Iterable[Html]) -> Html:
    """Figures, charts or tables in rows that wrap."""
    return element("div", *items, class_="gallery")
