"""Scoring trials into a report's folder, whoever makes the swaps."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from facegraft.evaluation import paper
from facegraft.evaluation.examples import example_sheets
from facegraft.evaluation.figures import Figures, method_figures, of_protocol
from facegraft.evaluation.pairings import COMPARISON_COLUMNS, comparison_cells, pairings_csv
from facegraft.evaluation.protocols import BASELINE, Trial
from facegraft.evaluation.report_page import report_page
from facegraft.evaluation.scores import Score, photos_of, score_trials
from facegraft.evaluation.work import Work, require_images
from facegraft.media.files import PathLike
from facegraft.method import Method
from facegraft.perception.recognition import Recognizer, load_recognizer
from facegraft.reports.folder import as_csv, as_json, check_report, write_report

PAGE, FIGURES, PAIRINGS, SCORES = "index.html", "figures.json", "pairings.csv", "scores.csv"
SCORE_COLUMNS = (
    "method",
    *COMPARISON_COLUMNS,
    "score",
    "source",
    "target",
    "unswapped_score",
    "cosine_to_source",
    "cosine_to_target",
    "pose_error_deg",
    "expression_error",
    "light_error",
    "yaw_difference_deg",
    "source_skin_tone_deg",
    "target_skin_tone_deg",
    "failed",
    "problem",
)


def report_on(
    trials: Sequence[Trial],
    methods: Mapping[str, Method | None],
    folder: PathLike,
    *,
    list_path: Path,
    recognizer: Recognizer | PathLike | None,
    seed: int,
    force: bool,
    work: Work,
) -> Figures:
    """Check every input, score the trials with each named method, and write the report."""
    outputs = (trial.swap.output for trial in trials)
    pictures = photos_of(trials) + [path for path in outputs if path and path.exists()]
    require_images(pictures)
    check_report(folder, (PAGE, FIGURES, PAIRINGS, SCORES), [list_path, *pictures], force=force)
    recognizer = load_recognizer(recognizer)
    work.check_pictures(pictures)

    scored = score_trials(trials, list(methods.values()), recognizer, work)
    scores = dict(zip(methods, scored, strict=True))
    figures = {name: method_figures(rows) for name, rows in scores.items()}
    page = report_page(
        scores,
        figures,
        set_up=_set_up(trials, list_path, recognizer, seed),
        examples=[example_sheets(name, methods[name], scores[name], seed) for name in methods],
        departures=_departures(trials, recognizer, own_swaps=None not in methods.values()),
    )
    files = {
        PAGE: page,
        FIGURES: as_json(figures),
        PAIRINGS: pairings_csv(trials),
        SCORES: as_csv(SCORE_COLUMNS, _score_rows(scores)),
    }
    write_report(folder, files)
    return figures


def _set_up(trials: Sequence[Trial], list_path: Path, recognizer: Recognizer, seed: int) -> str:
    comparisons = [trial.comparison for trial in trials if trial.comparison]
    size = f"{len(trials)} swaps"
    if comparisons:
        pairs, folds = {each.pair for each in comparisons}, {each.fold for each in comparisons}
        size = f"{len(pairs)} pairs in {len(folds)} fold{'s' if len(folds) > 1 else ''}"
    return f"{list_path.name}: {size}. Recogniser: {recognizer.path.name}. Seed: {seed}."


def _departures(trials: Sequence[Trial], recognizer: Recognizer, *, own_swaps: bool) -> list[str]:
    departures = [f"The recogniser is {recognizer.path.name}, where the paper's is ResFace101."]
    if trials[0].comparison is None:
        plain = "These swaps belong to no protocol, so each is compared only with its own photos."
        return [*departures, paper.SCORING_DEPARTURE, plain]
    folds = len({trial.comparison.fold for trial in trials if trial.comparison})
    if folds != paper.FOLDS:
        departures.append(f"The number of folds is {folds}, where the paper's is {paper.FOLDS}.")
    departures += [paper.SCORING_DEPARTURE, *paper.PROTOCOL_DEPARTURES]
    return [*departures, *paper.METHOD_DEPARTURES] if own_swaps else departures


def _score_rows(scores: Mapping[str, Sequence[Score]]) -> Iterator[list[object]]:
    for name, rows in scores.items():
        for score in of_protocol(rows, BASELINE):
            _, fold, pair, _, same, reference = comparison_cells(score.trial)
            row = [name, BASELINE, fold, pair, "", same, reference, score.unswapped_score]
            yield [*row, score.trial.original, *[""] * (len(SCORE_COLUMNS) - len(row) - 1)]
        for score in rows:
            verdict = score.verdict
            yield [
                name,
                *comparison_cells(score.trial),
                score.score,
                score.trial.swap.source,
                score.trial.swap.target,
                score.unswapped_score,
                score.cosine_to_source,
                score.cosine_to_target,
                verdict.pose_error_deg,
                verdict.expression_error,
                verdict.light_error,
                score.yaw_difference_deg,
                score.source.skin_tone_deg,
                score.target.skin_tone_deg,
                int(verdict.failed),
                verdict.problem,
            ]
