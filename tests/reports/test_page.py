import base64
import re
from html.parser import HTMLParser

import numpy as np

from facegraft.media.picture import Provenance
from facegraft.reports.chart import PLOT_PX, line_chart
from facegraft.reports.contact_sheet import GAP_PX, contact_sheet
from facegraft.reports.page import bullets, figure, page, paragraph, section, table

RED = np.full((20, 40, 3), (255, 0, 0), np.uint8)


class Parsed(HTMLParser):
    def __init__(self, document):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(document.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, text):
        self.texts.append(text)


def page_about(name):
    line = {name: (np.arange(2), np.arange(2))}
    parts = [
        paragraph(name),
        bullets([name]),
        table(name, [name], [[name]]),
        figure(contact_sheet([RED]), name),
        line_chart(name, line, x_label=name, y_label=name),
    ]
    return page(name, section(name, *parts))


def test_a_name_changes_the_text_of_a_page_and_never_its_structure():
    name = "\"><b id='x'>Zoë &amp; </title></svg>"
    plain, odd = Parsed(page_about("plain")), Parsed(page_about(name))
    assert odd.tags == plain.tags
    assert odd.texts.count(name) == plain.texts.count("plain") == 13


def test_pictures_are_embedded_with_the_label():
    (source,) = re.findall(r'(?:src|href)="([^"]*)"', page_about("a").decode())
    jpeg = base64.b64decode(source.removeprefix("data:image/jpeg;base64,"))
    assert Provenance.COMPOSITE.value.encode() in jpeg


def test_a_chart_has_its_origin_at_the_bottom_left():
    line = {"a": (np.array([0, 0.1]), np.array([0.9, 1]))}
    chart = line_chart("", line, x_label="", y_label="", x_range=(0, 0.1), y_range=(0.9, 1))
    assert f'points="0,{PLOT_PX} {PLOT_PX},0"' in chart.markup


def test_a_sheet_fills_row_by_row_and_keeps_proportions():
    sheet = contact_sheet([None, None, RED.astype(np.uint16) * 257], columns=2, cell_px=80).pixels
    rows, columns = np.nonzero((sheet == (255, 0, 0)).all(axis=2))
    top = 2 * GAP_PX + 80 + 20
    assert (rows.min(), rows.max() + 1) == (top, top + 40)
    assert (columns.min(), columns.max() + 1) == (GAP_PX, GAP_PX + 80)


def test_a_caption_has_its_own_shape_for_each_accented_letter():
    letters = "e\u00e9\u00f8\u0144\u0436\udce9"
    sheets = {contact_sheet([None], captions=[each]).pixels.tobytes() for each in letters}
    assert len(sheets) == len(letters)
