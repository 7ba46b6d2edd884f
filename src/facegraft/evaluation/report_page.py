"""The page of an evaluation."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from facegraft.arrays import Floats
from facegraft.evaluation import paper
from facegraft.evaluation.figures import PLAIN_SWAPS, Figures, comparison_of, of_protocol
from facegraft.evaluation.protocols import (
    BASELINE,
    CONTEXT_PRESERVING,
    FACE_PRESERVING,
    INTRA_SUBJECT,
    PROTOCOLS,
)
from facegraft.evaluation.scores import Score
from facegraft.evaluation.verification import has_both_kinds, roc_curve
from facegraft.reports.chart import line_chart
from facegraft.reports.page import Html, bullets, gallery, page, paragraph, section, table

Scores = Mapping[str, Sequence[Score]]

TITLES = {
    FACE_PRESERVING: "Face preserving",
    CONTEXT_PRESERVING: "Context preserving",
    INTRA_SUBJECT: "Intra-subject",
    PLAIN_SWAPS: "Swaps",
}
METRICS = {"one_minus_eer": "100\N{MINUS SIGN}EER", "accuracy": "Accuracy", "nauc": "nAUC"}
COUNTS = {"results": "Results", "failed": "Failed", "without_a_face": "No face found"}
IDENTITY = {
    "nearer_to_source": "Nearer to source (%)",
    "cosine_to_source": "Cosine to source",
    "cosine_to_target": "Cosine to target",
}
KEPT = {
    "pose_error_deg": "Pose (°)",
    "expression_error": "Expression (%)",
    "light_error": "Light (L*)",
}
BREAKDOWN_TITLES = {
    "by_yaw_difference_deg": "Difference in yaw (°)",
    "by_source_skin_tone": "Skin tone of the source",
    "by_target_skin_tone": "Skin tone of the target",
}
NO_VALUE = "\N{EN DASH}"
PROBLEMS_LISTED = 30


def report_page(
    scores: Scores,
    figures: Figures,
    *,
    set_up: str,
    examples: Sequence[Html],
    departures: Sequence[str],
) -> bytes:
    """`scores` and `figures` have the methods' names as their keys."""
    plain = PLAIN_SWAPS in next(iter(figures.values()))
    parts = [paragraph(set_up)]
    if not plain:
        parts += [_verification(figures), section("ROC curves", *_curves(scores))]
    parts += [
        _kept(figures),
        _identity(figures, PLAIN_SWAPS if plain else FACE_PRESERVING),
        section("Results", paragraph("Source, target, and the altered result."), *examples),
        *_problems(scores),
        section("Departures from the paper's set-up", bullets(departures)),
    ]
    return page("Face swapping: " + ("finished swaps" if plain else "the LFW protocols"), *parts)


def _verification(figures: Figures) -> Html:
    first = next(iter(figures.values()))
    intra = first[INTRA_SUBJECT]
    parts = [
        paragraph(
            "In percent, as the mean and the standard deviation over folds, beside tables 2 and 3 "
            "of Nirkin et al. (2017). Face preserving is higher the better the source is "
            "recognised. Context preserving is 50 when nothing of the target is. Accuracy takes "
            "its threshold from the other folds, so it needs two."
        ),
        *(_protocol_table(figures, protocol) for protocol in PROTOCOLS),
        paragraph(
            f"The intra-subject protocol keeps {intra['pairs']} pairs, of which "
            f"{intra['pairs_with_a_replaced_subject']} have a replacement for a subject with one "
            f"photo. {intra['pairs_left_out']} are left out for want of a target that is neither "
            "photo of the pair."
        ),
    ]
    if figures.keys() >= paper.PAPER_TABLES[FACE_PRESERVING].keys():
        rows = (
            [name, *(NO_VALUE if size is None else f"{size:+.2f}" for size in sizes)]
            for name, sizes in paper.finding_sizes(figures).items()
        )
        caption = f"The paper's findings, as differences in {METRICS['one_minus_eer']}"
        parts.append(table(caption, ["Finding", "Paper", "Here"], rows))
    return section("Verification", *parts)


def _protocol_table(figures: Figures, protocol: str) -> Html:
    first = next(iter(figures.values()))
    here = {"Baseline": first[BASELINE]}
    if protocol == INTRA_SUBJECT:
        here["Baseline on the pairs kept"] = first[INTRA_SUBJECT]["unswapped"]
    here |= {name: method[protocol] for name, method in figures.items()}
    published = {"Baseline": paper.PAPER_BASELINE, **paper.PAPER_TABLES[protocol]}
    if "nirkin" in here:
        published["nirkin"] = published.pop(paper.FULL)
    rows = []
    for name in here | published:
        ours, theirs = here.get(name, {}), published.get(name, (None,) * 6)
        rows.append(
            [name]
            + [_with_spread(ours.get(key), ours.get(f"{key}_std")) for key in METRICS]
            + [_with_spread(*pair) for pair in zip(theirs[::2], theirs[1::2], strict=True)]
        )
    header = ["Method", *METRICS.values(), *(f"Paper: {name}" for name in METRICS.values())]
    return table(TITLES[protocol], header, rows)


def _curves(scores: Scores) -> Iterator[Html]:
    yield paragraph("All folds and both trials together. The axes differ from chart to chart.")
    baseline = _curve(of_protocol(next(iter(scores.values())), BASELINE), swapped=False)
    charts = []
    for protocol, reach in zip(PROTOCOLS, (0.25, 1, 0.1), strict=True):
        curves = {"Baseline": baseline}
        for name, rows in scores.items():
            curves[name] = _curve(of_protocol(rows, protocol), swapped=True)
        drawn = {name: curve for name, curve in curves.items() if curve}
        if any(np.interp(reach, *curve) < 1 - reach for curve in drawn.values()):
            reach = 1
        axes = {"x_label": "False accept rate", "y_label": "True accept rate"}
        charts.append(
            line_chart(TITLES[protocol], drawn, x_range=(0, reach), y_range=(1 - reach, 1), **axes)
        )
    yield gallery(charts)


def _curve(scores: Sequence[Score], *, swapped: bool) -> tuple[Floats, Floats] | None:
    same = np.array([comparison_of(score).same for score in scores], bool)
    if not has_both_kinds(same):
        return None
    roc = roc_curve(np.array([s.score if swapped else s.unswapped_score for s in scores]), same)
    return roc.false_accepts, roc.true_accepts


def _kept(figures: Figures) -> Html:
    columns = COUNTS | IDENTITY | KEPT
    rows = (
        [f"{name}, {TITLES[protocol].lower()}", *(_number(found[key]) for key in columns)]
        for name, method in figures.items()
        for protocol, found in method.items()
        if protocol != BASELINE
    )
    return section(
        "What is kept of the target",
        paragraph(
            "Pose, expression and light are mean changes from the target. Pose is the head's "
            "rotation. Expression is the opening of the eyes and lips and the lift of a smile, in "
            "percent of the span of the eyes. Light is L*, blurred, over brows, eyes, nose and "
            "mouth. A failed swap counts as its target, except in these three."
        ),
        table("Means over the results", ["Method", *columns.values()], rows),
    )


def _identity(figures: Figures, protocol: str) -> Html:
    columns = {"results": "Results"} | IDENTITY
    if protocol != PLAIN_SWAPS:
        columns["same_pair_cosine"] = "Cosine to another photo"
    tables = []
    for name, method in figures.items():
        for breakdown, title in BREAKDOWN_TITLES.items():
            rows = (
                [band, *(_number(found[key]) for key in columns)]
                for band, found in method[protocol][breakdown].items()
            )
            caption = f"{name}, {TITLES[protocol].lower()}"
            tables.append(table(caption, [title, *columns.values()], rows))
    return section(
        "Identity by difference in yaw and by skin tone",
        paragraph(
            "Skin tone is the class of the individual typology angle of the cheeks as the photo "
            "shows them. Light and exposure move it, so it tells of the photo as much as the face."
        ),
        *tables,
    )


def _problems(scores: Scores) -> Iterator[Html]:
    problems = {
        f"{name}: {score.trial.swap.source.name} onto {score.trial.swap.target.name}: {problem}": 0
        for name, rows in scores.items()
        for score in rows
        if (problem := score.verdict.problem)
    }
    if problems:
        note = f"{len(problems)} in all, which scores.csv lists in full."
        yield section("Failures", paragraph(note), bullets(list(problems)[:PROBLEMS_LISTED]))


def _with_spread(mean: float | None, spread: float | None) -> str:
    return _number(mean) + ("" if spread is None else f" ± {spread:.2f}")


def _number(value: float | None) -> str:
    if value is None:
        return NO_VALUE
    return str(value) if isinstance(value, int) else f"{value:.2f}"
