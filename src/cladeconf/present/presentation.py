"""All that a result can be turned into. Matplotlib is loaded only to draw."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from cladeconf.present.files import check_output_folder, write_files
from cladeconf.present.text import paragraph
from cladeconf.present.views.base import View
from cladeconf.present.views.batch import BatchView
from cladeconf.present.views.models import ModelsView
from cladeconf.present.views.region import RegionView
from cladeconf.present.views.topology import TopologyView
from cladeconf.present.views.tree import ClusterView, ConsensusView, SupportView
from cladeconf.results.base import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

VIEWS: dict[str, type[View[Any]]] = {
    "test": TopologyView,
    "support": SupportView,
    "consensus": ConsensusView,
    "cluster": ClusterView,
    "region": RegionView,
    "batch": BatchView,
    "models": ModelsView,
}


class Presentation:
    """A result's view, figures, report and files."""

    def __init__(self, result: Result) -> None:
        self.result, self.view = result, VIEWS[result.analysis](result)

    def with_notes(self) -> str:
        others = (note for note in self.result.notes if note != self.view.warning())
        notes = (paragraph(f"Note: {note}") for note in others)
        return "\n\n".join([self.view.text(), *notes])

    def notebook(self) -> str:
        from cladeconf.present.report.notebook import notebook_view

        return notebook_view(self.view)

    def draw(self, name: str, *arguments: Any) -> "Figure":
        from cladeconf.present.figures.catalogue import FIGURES

        return FIGURES[name].draw(self.result, *arguments)

    def html(self) -> str:
        from cladeconf.present.report.bundle import report_files

        return report_files(self.view, formats=())["report.html"].decode()

    def save(self, folder: str | os.PathLike[str], *, force: bool, figures: bool) -> None:
        check_output_folder(folder, force=force)
        files: dict[str, Iterable[str] | bytes] = {**self.view.files()}
        if figures:
            from cladeconf.present.report.bundle import report_files

            files |= report_files(self.view)
        write_files(folder, files, force=force)
