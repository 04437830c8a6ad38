"""Builds HTML in which a plain string is always text."""

import html

from cladeconf.present.names import visible


class Html(str):
    """Markup, which `tag` does not escape."""


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """Return an element. ``class_`` and ``data_row`` stand for ``class`` and ``data-row``."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(visible(str(value)))}"'
        for key, value in attributes.items()
        if value is not None
    )
    content = "".join(c if isinstance(c, Html) else html.escape(visible(c)) for c in children)
    return Html(f"<{name}{listed}>{content}</{name}>")
