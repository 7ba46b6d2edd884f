"""From trials to one row of scores each: make or read every result, and judge it."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from pathlib import Path

from facegraft.batch.outcome import describe_error
from facegraft.errors import ModelError, NoFaceError
from facegraft.evaluation.judging import Subject, Verdict, judge, observe
from facegraft.evaluation.protocols import Swap, Trial
from facegraft.evaluation.work import Work
from facegraft.jobs.swap.photo import swap as swap_faces
from facegraft.media.picture import Picture
from facegraft.media.reading import load_picture
from facegraft.method import Method
from facegraft.perception.recognition import Recognizer
from facegraft.pipeline.analyze import Analysis, analyze

SWAPS_IN_A_TASK = 8
"""More share more of their analyses, and hold more of them in memory."""
PICTURES_KEPT = 4

Subjects = Mapping[Path, Subject]


@dataclass(frozen=True, eq=False)
class Score:
    """One trial with one method. Likenesses are cosines, and what is unknown is NaN."""

    trial: Trial
    verdict: Verdict
    source: Subject
    target: Subject
    score: float
    """Between the result and the pair's other photo."""
    unswapped_score: float
    cosine_to_source: float
    cosine_to_target: float

    @property
    def yaw_difference_deg(self) -> float:
        return abs(self.source.yaw_deg - self.target.yaw_deg)


def photos_of(trials: Sequence[Trial]) -> list[Path]:
    """The unaltered photos that the trials need, each once."""
    paths = [path for trial in trials for path in (trial.swap.source, trial.swap.target)]
    paths += (trial.comparison.reference for trial in trials if trial.comparison)
    return list(dict.fromkeys(paths))


def score_trials(
    trials: Sequence[Trial], methods: Sequence[Method | None], recognizer: Recognizer, work: Work
) -> list[list[Score]]:
    """The scores for each method. The method None reads each swap's `output`.

    Each photo is located and embedded once, and each distinct swap is made once a method.
    """
    paths = photos_of(trials)
    look = partial(observe, recognizer=recognizer, central=trials[0].comparison is not None)
    subjects = dict(zip(paths, work.map(look, paths, "Finding faces"), strict=True))
    tasks = [
        (swaps, {path: subjects[path] for swap in swaps for path in (swap.source, swap.target)})
        for swaps in _group_swaps(trials)
    ]
    judged = work.map(partial(_judge_task, methods, recognizer), tasks, "Scoring swaps")
    verdicts = {key: verdict for task in judged for key, verdict in task.items()}
    return [
        [_score(trial, verdicts[trial.swap, method], subjects) for trial in trials]
        for method in methods
    ]


def result_maker(
    method: Method | None, subjects: Subjects, load: Callable[[Path], Picture] = load_picture
) -> Callable[[Swap], Picture]:
    """A function from a swap to its result, which analyses no photo twice."""

    @cache
    def analysis(path: Path, method: Method) -> Analysis:
        if (face := subjects[path].landmarks) is None:
            raise NoFaceError(f"{path}: no face is found")
        return analyze(load(path), face=face, method=method)

    def make(swap: Swap) -> Picture:
        if method is None:
            assert swap.output is not None
            return load_picture(swap.output)
        source, target = analysis(swap.source, method), analysis(swap.target, method)
        return swap_faces(source, target, method=method)

    return make


def _group_swaps(trials: Sequence[Trial]) -> list[list[Swap]]:
    """The distinct swaps, with those of one photo together."""
    originals = {trial.swap: trial.original for trial in trials}
    groups = defaultdict(list)
    for swap, original in originals.items():
        groups[original].append(swap)
    return [
        group[start : start + SWAPS_IN_A_TASK]
        for group in groups.values()
        for start in range(0, len(group), SWAPS_IN_A_TASK)
    ]


def _judge_task(
    methods: Sequence[Method | None], recognizer: Recognizer, task: tuple[list[Swap], Subjects]
) -> dict[tuple[Swap, Method | None], Verdict]:
    swaps, subjects = task
    load = lru_cache(PICTURES_KEPT)(load_picture)
    verdicts = {}
    for method in methods:
        make = result_maker(method, subjects, load)
        for swap in swaps:
            host = subjects[swap.target]
            try:
                result = make(swap)
            except ModelError:
                raise
            except Exception as error:  # Leaving a failure out would flatter the method.
                verdicts[swap, method] = Verdict(host.embedding, describe_error(error), failed=True)
            else:
                verdicts[swap, method] = judge(result, load(swap.target), host, recognizer)
    return verdicts


def _score(trial: Trial, verdict: Verdict, subjects: Subjects) -> Score:
    source, target = subjects[trial.swap.source], subjects[trial.swap.target]
    score = unswapped_score = math.nan
    if trial.comparison:
        reference = subjects[trial.comparison.reference].embedding
        score = float(verdict.embedding @ reference)
        unswapped_score = float(subjects[trial.original].embedding @ reference)
    to_source, to_target = (float(verdict.embedding @ each.embedding) for each in (source, target))
    return Score(trial, verdict, source, target, score, unswapped_score, to_source, to_target)
