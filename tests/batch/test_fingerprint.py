from dataclasses import replace

import pytest

from facegraft.batch.fingerprint import digest_job
from facegraft.jobs.frontalize.photo import FrontalizeJob
from facegraft.jobs.segment import SegmentJob
from facegraft.jobs.swap.files import Replacement, SwapSettings
from facegraft.method import AUTO
from facegraft.perception.segmenter import MODEL_VARIABLE


@pytest.mark.parametrize(
    "job_of",
    [
        lambda name: SwapSettings(replacements=(Replacement(1, name),)),
        lambda name: SwapSettings(method=replace(AUTO, model=name)),
        lambda name: FrontalizeJob(portrait=name),
    ],
    ids=["replacement", "model", "portrait"],
)
def test_a_file_named_as_text_counts_by_its_content(tmp_path, job_of):
    path = tmp_path / "file"
    path.write_bytes(b"before")
    before, files = digest_job(job_of(str(path)))
    path.write_bytes(b"after")
    assert files == [path]
    assert digest_job(job_of(str(path)))[0] != before


@pytest.mark.parametrize("job", [SwapSettings(), FrontalizeJob(), SegmentJob()])
def test_force_does_not_make_finished_work_stale(job):
    assert digest_job(replace(job, force=True)) == digest_job(job)


def test_the_segmenter_that_the_environment_names_counts_by_its_content(tmp_path, monkeypatch):
    bundled, path = digest_job(SwapSettings())[0], tmp_path / "mine.onnx"
    monkeypatch.setenv(MODEL_VARIABLE, str(path))
    digests = {bundled}
    for content in b"before", b"after":
        path.write_bytes(content)
        digests.add(digest_job(SwapSettings())[0])
    assert len(digests) == 3
