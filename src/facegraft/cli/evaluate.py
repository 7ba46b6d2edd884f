"""`facegraft evaluate`: measure swaps and masks."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facegraft.cli.options import Force, RecognizerFile, RelightingMethod, Scheduler, Seed, Workers
from facegraft.cli.progress import progress
from facegraft.errors import InputError

if TYPE_CHECKING:
    from facegraft.evaluation.figures import Figures

command = typer.Typer(help="Measure swaps and masks.", rich_markup_mode=None)

Report = Annotated[
    Path, typer.Option("--output", "-o", metavar="REPORT", help="The folder for the report.")
]


@command.command()
def lfw(
    images: Annotated[Path, typer.Argument(help="LFW's photos, as Name/Name_0001.jpg.")],
    pairs: Annotated[Path, typer.Argument(help="A list of pairs in LFW's format.")],
    report: Report,
    method: Annotated[
        Literal["auto", "nirkin", "blanz"] | None,
        typer.Option("--method", help="The method to measure; by default auto."),
    ] = None,
    ablations: Annotated[
        bool, typer.Option("--ablations", help="Measure the paper's four ablations instead.")
    ] = False,
    recognizer: RecognizerFile = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Run the LFW protocols of Nirkin et al. (2017)."""
    if method and ablations:
        raise InputError("--method and --ablations exclude each other: give one")
    from facegraft.evaluation.lfw import evaluate_lfw
    from facegraft.evaluation.work import Work
    from facegraft.method import ABLATIONS

    figures = evaluate_lfw(
        images,
        pairs,
        report,
        methods=ABLATIONS if ablations else [method or "auto"],
        recognizer=recognizer,
        seed=seed,
        force=force,
        work=Work(workers, scheduler, progress),
    )
    _print_summary(figures, report)


@command.command()
def swaps(
    pairs: Annotated[Path, typer.Argument(help="A CSV with rows of source, target and output.")],
    report: Report,
    name: Annotated[str, typer.Option(help="What the report calls the tool.")] = "swaps",
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Count a missing output as a failed swap.")
    ] = False,
    recognizer: RecognizerFile = None,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Score finished swaps from any tool."""
    from facegraft.evaluation.swaps import evaluate_swaps
    from facegraft.evaluation.work import Work

    figures = evaluate_swaps(
        pairs,
        report,
        name=name,
        recognizer=recognizer,
        allow_missing=allow_missing,
        seed=seed,
        force=force,
        work=Work(workers, scheduler, progress),
    )
    _print_summary(figures, report)


@command.command()
def frontal(
    gallery: Annotated[
        Path, typer.Argument(help="Front views: a folder, or a CSV of path, person.")
    ],
    probes: Annotated[Path, typer.Argument(help="Turned photos of those people, in the same way.")],
    report: Report,
    portrait: Annotated[
        Path | None, typer.Option(metavar="PHOTO", help="In place of the built-in portrait.")
    ] = None,
    method: RelightingMethod = "auto",
    recognizer: RecognizerFile = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    force: Force = False,
) -> None:
    """Verify turned faces without and with front views, as Blanz et al. (2004) do."""
    from facegraft.evaluation.frontal import PAGE, evaluate_frontal
    from facegraft.evaluation.work import Work

    rates = evaluate_frontal(
        gallery,
        probes,
        report,
        portrait=portrait,
        method=method,
        recognizer=recognizer,
        force=force,
        work=Work(workers, scheduler, progress),
    )
    print(f"{'angle':<16}{'probes':>6}{'without':>9}{'with':>8}   verified at 1% false accepts")
    for angle, each in rates.items():
        print(f"{angle:<16}{each.probes:>6}{each.without:>8.1f}%{each.with_front_view:>7.1f}%")
    print(report / PAGE)


@command.command()
def masks(
    predicted: Annotated[Path, typer.Argument(help="A mask, or a folder of masks.")],
    truth: Annotated[Path, typer.Argument(help="The true mask, or a folder with the same names.")],
    allow_missing: Annotated[
        bool, typer.Option("--allow-missing", help="Count a missing prediction as empty.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    workers: Workers = None,
) -> None:
    """Give IoU, global accuracy and face recall, in percent."""
    from facegraft.evaluation.masks import evaluate_masks
    from facegraft.evaluation.work import Work

    work = Work(workers, progress=progress)
    figures = evaluate_masks(predicted, truth, allow_missing=allow_missing, work=work)
    if as_json:
        print(json.dumps(asdict(figures)))
        return
    print(f"mean IoU         {figures.iou:6.2f}%")
    print(f"global accuracy  {figures.global_accuracy:6.2f}%")
    print(f"face recall      {figures.face_recall:6.2f}%")
    print(f"masks            {figures.masks:6}")


def _print_summary(figures: "Figures", report: Path) -> None:
    from facegraft.evaluation.report import PAGE

    labels = {
        "one_minus_eer": "100-EER {:.2f}",
        "drop": "drop {:.2f}",
        "nearer_to_source": "nearer to the source {:.1f}%",
        "light_error": "light {:.2f}",
        "failed": "failed {}",
    }
    for name, protocols in figures.items():
        print(name)
        for protocol, found in protocols.items():
            known = (
                text.format(found[k]) for k, text in labels.items() if found.get(k) is not None
            )
            print(f"  {protocol:<20}{', '.join(known)}")
    print(report / PAGE)
