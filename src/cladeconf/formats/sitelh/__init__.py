"""Site log-likelihoods, from the files of any program or from objects in memory."""

from cladeconf.formats.sitelh.files import read_site_likelihoods
from cladeconf.formats.sitelh.objects import site_likelihoods_from_object

__all__ = ["read_site_likelihoods", "site_likelihoods_from_object"]
