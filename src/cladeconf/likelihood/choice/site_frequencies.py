"""Each site's mean frequencies under a mixture of profiles: PMSF (Wang et al. 2018)."""

from dataclasses import replace

import numpy as np
from scipy import special

from cladeconf.arrays import Floats
from cladeconf.data.substitution import Substitution
from cladeconf.execution.runner import Mapper
from cladeconf.likelihood.alignment import Fit
from cladeconf.likelihood.choice.parts import Piece
from cladeconf.likelihood.choice.ranking import ROUGH
from cladeconf.likelihood.model_fitting import Fitter


def site_frequencies(piece: Piece, model: Substitution, guide: Fit, mapper: Mapper) -> Floats:
    """Fit a model's mixture on a guide tree, and return the posterior mean for each pattern."""
    data = piece.modelled(replace(model, by_site=False))
    values = data.values_like(guide.estimate.models, guide.estimate.speeds)
    fit = Fitter(data, mapper=mapper).model(guide.branches, values, ROUGH)
    [fitted], [(parameters, _, _)] = fit.estimate.models, data.groups
    assert fitted.mixture
    [profiles] = parameters.spectra(fit.estimate.values[None]).frequencies
    logs = []
    for profile in profiles.tolist():
        alone = piece.modelled(replace(fitted, mixture=None, frequencies=tuple(profile)))
        logs.append(Fitter(alone, mapper=mapper).sites(fit.branches, alone.start))
    posterior = special.softmax(np.transpose(logs) + np.log(fitted.mixture.weights), axis=1)
    means: Floats = posterior @ profiles
    return means
