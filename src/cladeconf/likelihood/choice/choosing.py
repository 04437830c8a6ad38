"""Gives each part of an alignment its model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from cladeconf.caveats import Alarm
from cladeconf.data.substitution import Substitution
from cladeconf.errors import InputError, name_some
from cladeconf.execution.runner import Mapper, Runner
from cladeconf.execution.stages import Stage
from cladeconf.formats.substitution import AUTOMATIC, data_type_of
from cladeconf.formats.text import located
from cladeconf.likelihood.alignment import Estimate, Fit, ModelledAlignment
from cladeconf.likelihood.choice.candidates import Candidates, usual_model
from cladeconf.likelihood.choice.merging import Merger
from cladeconf.likelihood.choice.parts import Piece, part_of_pattern
from cladeconf.likelihood.choice.ranking import FINE, ROUGH, Criterion, Ranking, Scored
from cladeconf.likelihood.choice.site_frequencies import site_frequencies
from cladeconf.likelihood.memory import for_fits
from cladeconf.likelihood.model_fitting import Fitter
from cladeconf.likelihood.search import Search

_PARAMETERS = re.compile(r"\{[^}]*\}")


@dataclass(frozen=True)
class Choice:
    """The parts with their models.

    Attributes
    ----------
    start
        The tree on which they were chosen, if there was a choice.
    rankings
        For each part whose model was selected, its candidates that were fitted in full.
    """

    data: ModelledAlignment
    pieces: list[Piece]
    start: Fit | None = None
    rankings: dict[int, list[Scored]] = field(default_factory=dict)


class Chooser:
    """Checks what was asked for at once, and does the work later.

    ``model`` is for all the pieces that are of its type. Without it they have those that are named
    for them. Any that are left get the best of the ``candidates``.
    """

    def __init__(
        self,
        pieces: Sequence[Piece],
        model: str | None,
        *,
        merge: bool = False,
        criterion: str = "bic",
        candidates: Sequence[str] = (),
    ) -> None:
        self.pieces = list(pieces)
        self.names = [name for name in candidates if not AUTOMATIC.fullmatch(name)]
        automatic = AUTOMATIC.fullmatch(str(model))
        self.merge = merge or bool(automatic and automatic[2])
        if self.merge and (not pieces[0].genes or pieces[0].name == pieces[0].data_type):
            raise InputError("merge: there are no genes to merge; give a file with --partitions.")
        self.criterion = Criterion(criterion, pieces[0].whole.n_sites)
        self.given = [None if automatic else self._given(piece, model) for piece in pieces]
        self.notes = []
        unsure = (
            p
            for p, given in zip(pieces, self.given, strict=True)
            if not given and p.is_nearly_variable
        )
        if listed := name_some(f"{p.n_constant:,} in {p.name or 'all'}" for p in unsure):
            self.notes.append(
                f"{Alarm.FEW_CONSTANT} ({listed}), even counting those that vary only by "
                "gaps or ambiguities. If only variable sites were recorded, remove these few: they "
                "rule out +ASC, without which the branches come out too long."
            )
        if model is not None and (unused := name_some({p.named: 0 for p in pieces if p.named})):
            self.notes.append(
                f"The models in the partition file ({_PARAMETERS.sub('', unused)}) were not used."
            )
        for name in self.names:
            self._first_of_type(name).parse(name)

    def describe(self, choice: Choice) -> dict[str, Any]:
        """Return what the settings of a result say of the model."""
        selected = {"model_selection": self.criterion.name} if choice.rankings else {}
        return {
            "model": choice.data.model_name,
            **selected,
            **({"merge": True} if self.merge else {}),
        }

    def _first_of_type(self, name: str) -> Piece:
        kind = data_type_of(name)
        return next((piece for piece in self.pieces if piece.data_type == kind), self.pieces[0])

    def _given(self, piece: Piece, model: str | None) -> Substitution | None:
        if model is not None:
            suits = self._first_of_type(str(model)).data_type == piece.data_type
            return piece.parse(str(model)) if suits else None
        if piece.named is None:
            return None
        with located(f"the partition file, gene {piece.name} (--model replaces its models)"):
            return piece.parse(piece.named)

    def rough_model(self) -> ModelledAlignment:
        """Return the data under the models that are given, or else the usual ones."""
        models = [
            _stand_in(piece, model) if model is None or model.by_site else model
            for piece, model in zip(self.pieces, self.given, strict=True)
        ]
        return _modelled(self.pieces, models)

    def run(self, runner: Runner, tree: frozenset[int] | None = None) -> Choice:
        """Choose on a quick tree, or on one that is given."""
        pieces, given = self.pieces, self.given
        if all(model and not model.by_site for model in given) and not self.merge:
            return Choice(_modelled(pieces, [model for model in given if model]), pieces)
        runner = runner.within(Stage.MODELS)
        models = [_stand_in(piece, model) for piece, model in zip(pieces, given, strict=True)]
        guide = self._guide(_modelled(pieces, models), tree, runner)
        fits = _by_part(guide)
        with runner.side_by_side() as mapper:
            if self.merge:
                pieces, given, fits = self._merged(models, fits, mapper)
            rankings = self._rankings(pieces, given, fits, runner, mapper)
            if len(pieces) == 1 and rankings:
                best = rankings[0][0]
                return Choice(
                    _modelled(pieces, [pieces[0].parse(best.name)]), pieces, best.fit, rankings
                )
            models, frequencies = [], {}
            for part, (piece, model) in enumerate(zip(pieces, given, strict=True)):
                if model is None:
                    model, fits[part] = piece.parse(rankings[part][0].name), rankings[part][0].fit
                elif model.by_site:
                    for_fits(piece.modelled(replace(model, by_site=False)), runner)
                    frequencies[part] = site_frequencies(piece, model, fits[part], mapper)
                models.append(model)
            data = _modelled(pieces, models, frequencies)
            for_fits(data, runner)
            near = [(fit.estimate.models[0], fit.estimate.speeds[0]) for fit in fits]
            values = data.values_like(*zip(*near, strict=True))
            start = Fitter(data, mapper=mapper).model(guide.branches, values, FINE)
        return Choice(data, pieces, start, rankings)

    def _guide(self, data: ModelledAlignment, tree: frozenset[int] | None, runner: Runner) -> Fit:
        if tree is not None:
            with for_fits(data, runner).side_by_side() as mapper:
                return Fitter(data, mapper=mapper).afresh(tree, ROUGH)
        if any(model and model.by_site for model in self.given):
            return Search(data).run(runner).best
        return Search(data).quick(runner)

    def _merged(
        self, models: list[Substitution], fits: list[Fit], mapper: Mapper
    ) -> tuple[list[Piece], list[Substitution | None], list[Fit]]:
        """Merge among the genes that have the same model, or are to have theirs selected."""
        alike: dict[tuple[Substitution, Substitution | None], list[int]] = {}
        for gene, key in enumerate(zip(models, self.given, strict=True)):
            alike.setdefault(key, []).append(gene)
        criterion = replace(self.criterion, n_others=len(fits[0].branches))
        found = [
            (piece, given, fit)
            for (model, given), genes in alike.items()
            for piece, fit in Merger([self.pieces[g] for g in genes], model, criterion, mapper).run(
                [fits[gene] for gene in genes]
            )
        ]
        found.sort(key=lambda each: each[0].patterns[0])
        return [each[0] for each in found], [each[1] for each in found], [each[2] for each in found]

    def _rankings(
        self,
        pieces: list[Piece],
        given: list[Substitution | None],
        fits: list[Fit],
        runner: Runner,
        mapper: Mapper,
    ) -> dict[int, list[Scored]]:
        open_parts = [part for part, model in enumerate(given) if model is None]
        jobs = [(pieces[part], fits[part]) for part in open_parts]
        for piece, _ in jobs:
            for name in Candidates.of(piece, self.names).whole:
                runner = for_fits(piece.modelled(piece.parse(name)), runner)
        if len(pieces) == 1 and jobs:
            ranking = Ranking(*jobs[0], self.criterion, mapper, shared=False)
            return {0: ranking.run(Candidates.of(pieces[0], self.names))}
        n_others = sum(fit.estimate.n_parameters + 1 for fit in fits[1:])
        rank = partial(_ranked, replace(self.criterion, n_others=n_others), self.names)
        return dict(zip(open_parts, runner.map(Stage.GENES, rank, jobs), strict=True))


def _ranked(
    criterion: Criterion, names: Sequence[str], _: np.random.Generator, job: tuple[Piece, Fit]
) -> list[Scored]:
    return Ranking(*job, criterion, shared=True).run(Candidates.of(job[0], names))


def _stand_in(piece: Piece, model: Substitution | None) -> Substitution:
    """Return the model under which to find the guide tree."""
    if model is None:
        return piece.parse(usual_model(piece))
    return piece.parse("LG+F+G4") if model.mixture else model


def _modelled(
    pieces: list[Piece], models: list[Substitution], frequencies: dict[int, Any] | None = None
) -> ModelledAlignment:
    names = tuple(piece.name for piece in pieces)
    return ModelledAlignment(pieces[0].whole, models, part_of_pattern(pieces), names, frequencies)


def _by_part(fit: Fit) -> list[Fit]:
    """Return what a fit says of each part alone, as a start for its own fits."""
    models, speeds = fit.estimate.models, fit.estimate.speeds
    return [
        replace(
            fit,
            estimate=Estimate(
                np.empty(0), (model,), speeds[[part]], fit.estimate.n_parameters // len(models)
            ),
        )
        for part, model in enumerate(models)
    ]
