"""Putting the parts of a report together."""

from base64 import b64encode
from collections import defaultdict
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import BinaryIO

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from songtree.pipeline.findings import Chart, Mark
from songtree.report import axes, charts, methods
from songtree.report.comparing import compare
from songtree.report.dendrogram import dendrogram
from songtree.report.measuring import measure_types
from songtree.report.plate import plate
from songtree.report.study import Repertoire, Study, colour
from songtree.wording import count

_MOST_TYPES = 200
_MOST_ROWS = 100


def write_report(out: BinaryIO, study: Study) -> None:
    clustering, repertoire = study.clustering, Repertoire.of(study)
    measured = measure_types(study, repertoire, repertoire.largest(_MOST_TYPES))
    left_out = defaultdict(list)
    for position, reason in clustering.left_out.items():
        left_out[reason].append(position)
    style = files("songtree.report").joinpath("templates", "report.css").read_text("utf-8")
    page = _template().render(
        study=study,
        clustering=clustering,
        repertoire=repertoire,
        recordings=len({study.recordings[at] for at in clustering.kept}),
        plate=plate(study, repertoire, measured),
        tree=dendrogram(clustering, repertoire),
        evidence=_evidence(study, len(repertoire.names)),
        comparisons=compare(study, repertoire),
        left_out=left_out,
        measured=measured,
        paragraph=methods.paragraph(study, repertoire),
        settings=methods.settings_rows(clustering.recipe),
        settings_json=methods.settings_json(clustering),
        style=style,
        style_hash=b64encode(sha256(style.encode()).digest()).decode(),
    )
    # A file's name can hold bytes that are no text.
    out.write(page.encode(errors="replace"))


def _evidence(study: Study, types: int) -> Chart:
    chart = study.clustering.evidence
    marks = list(chart.marks)
    if types != study.clustering.advice.k and any(types in series.x for series in chart.series):
        marks.append(Mark(name="Reported", x=types))
    return chart.model_copy(update={"marks": marks})


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("songtree.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": axes.number, "exact": axes.exact, "short": axes.shortened}
    environment.globals |= {
        "count": count,
        "colour": colour,
        "plot_of": charts.plot,
        "grid_of": charts.grid,
        "WIDTH": charts.WIDTH,
        "MOST_ROWS": _MOST_ROWS,
    }
    return environment.get_template("report.html")
