"""What each kind of run computes. Each imports only what it needs, as the kernels load slowly."""

import json
from collections import Counter
from pathlib import Path

from songtree.pipeline.cache import Cache
from songtree.pipeline.features import too_slow
from songtree.pipeline.recipes import slow_recordings
from songtree.pipeline.settings import Recipe
from songtree.progress import Progress, portion
from songtree.service.results.job import (
    DICTIONARY_FILE,
    FOUND_FILE,
    MATCHES_FILE,
    VERSIONS_FILE,
    AnalysisRequest,
    ClusterRequest,
    DictionaryRequest,
    Found,
    Job,
    MatchRequest,
    SegmentRequest,
)
from songtree.service.storage import ProjectFiles
from songtree.wording import count, listed


def compute(files: ProjectFiles, run_id: int, folder: Path, progress: Progress) -> str:
    """Write the run's results into `folder`, and say in a sentence how it came out."""
    job = Job.load(files, run_id)
    match request := job.inputs.request:
        case SegmentRequest():
            return _segment(files, job, request, folder, progress)
        case ClusterRequest():
            return _cluster(files, job, request, folder, progress)
        case AnalysisRequest():
            return _analyse(files, job, request, folder, progress)
        case DictionaryRequest():
            return _train(files, job, request, folder, progress)
        case MatchRequest():
            return _match(files, job, request, folder, progress)


def _segment(
    files: ProjectFiles, job: Job, request: SegmentRequest, folder: Path, progress: Progress
) -> str:
    from songtree.audio.segmentation import find_in

    total = sum(source.frames for source in job.inputs.sources)
    found, done = Found(channel=request.channel, spans={}), 0
    for source in job.inputs.sources:
        part = portion(progress, done / total, (done + source.frames) / total)
        audio = source.audio(files)
        found.spans[source.id] = find_in(
            source.name, audio, request.channel, request.settings, part
        )
        done += source.frames
    (folder / FOUND_FILE).write_text(found.model_dump_json(), encoding="utf-8")
    # How many of them stand is known only when they are published.
    return ""


def _cluster(
    files: ProjectFiles, job: Job, request: ClusterRequest, folder: Path, progress: Progress
) -> str:
    from songtree.pipeline.clustering import cluster
    from songtree.report import versions

    clustering = cluster(job.spans(files), request.settings, progress, cache=Cache(files.cache))
    clustering.save(folder)
    (folder / VERSIONS_FILE).write_text(json.dumps(versions()), encoding="utf-8")
    message = f"{count(len(clustering.kept), 'unit')} in {count(clustering.k, 'cluster')}"
    if len(clustering.landmarks) < len(clustering.kept):
        message += f", by way of {len(clustering.landmarks):,} landmarks"
    return _naming_the_slow(message, files, job, clustering.recipe)


def _analyse(
    files: ProjectFiles, job: Job, request: AnalysisRequest, folder: Path, progress: Progress
) -> str:
    from songtree.pipeline.checks import analyse, report
    from songtree.pipeline.result import Clustering
    from songtree.service.results.clusterings import Result

    clustering = Clustering.load(files.attempt(request.run_id, job.inputs.parent_attempt))
    spans, labels, cache = job.spans(files), job.inputs.labels, Cache(files.cache)
    cut = Result(job, clustering).partition(job.inputs.cut)
    analyse(spans, clustering, request.settings, labels, folder, progress, cut=cut, cache=cache)
    return report(request.settings, folder).conclusion


def _train(
    files: ProjectFiles, job: Job, request: DictionaryRequest, folder: Path, progress: Progress
) -> str:
    from songtree.pipeline.dictionary import train_dictionary

    labels = [label or "" for label in job.inputs.labels or []]
    dictionary = train_dictionary(job.spans(files), labels, request.settings, progress)
    dictionary.save(folder / DICTIONARY_FILE)
    rates_hz = [span.audio.rate_hz for span in job.spans(files)]
    held = sum(not too_slow(rate_hz, dictionary.recipe) for rate_hz in rates_hz)
    message = f"{count(len(dictionary.types), 'type')} from {count(held, 'unit')}"
    if lost := set(labels) - {each.name for each in dictionary.types}:
        message += f", without {listed([f'“{name}”' for name in sorted(lost)])}"
    return _naming_the_slow(message, files, job, dictionary.recipe)


def _match(
    files: ProjectFiles, job: Job, request: MatchRequest, folder: Path, progress: Progress
) -> str:
    from songtree.pipeline.dictionary import Dictionary, apply_dictionary

    path = files.attempt(request.run_id, job.inputs.parent_attempt) / DICTIONARY_FILE
    dictionary = Dictionary.load(path, "The dictionary")
    matches = apply_dictionary(dictionary, job.spans(files), progress)
    (folder / MATCHES_FILE).write_text(matches.model_dump_json(), encoding="utf-8")
    tally = Counter(matches.verdict)
    message = (
        f"{tally['known']:,} known, {tally['between']:,} between two types, {tally['new']:,} new"
    )
    message += f", {tally['unusable']:,} unusable" * bool(tally["unusable"])
    return _naming_the_slow(message, files, job, dictionary.recipe)


def _naming_the_slow(message: str, files: ProjectFiles, job: Job, recipe: Recipe) -> str:
    slow = slow_recordings(job.spans(files), job.recording_names(), recipe)
    return f"{message}. {slow}" if slow else message
