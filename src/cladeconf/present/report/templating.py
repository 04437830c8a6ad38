"""The templates, in which a plain string is always text."""

from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from cladeconf.present.names import visible


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("cladeconf.present.report", "assets"),
        autoescape=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **content: Any) -> str:
    """Fill in a template."""
    return _environment().get_template(template).render(content)


def asset(name: str) -> Markup:
    """Return a script or a style sheet of the package, as it stands."""
    loader = _environment().loader
    assert loader is not None
    return Markup(loader.get_source(_environment(), name)[0])
