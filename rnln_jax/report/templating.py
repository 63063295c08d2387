"""The HTML templates. They escape all that they are given."""

import re

import jinja2
from markupsafe import Markup, escape

from rnln_jax.words import percent, shorten


def _with_code(text: str) -> Markup:
    """Flags and file names are set as code, which no line break splits."""
    return Markup(re.sub(r"(?<= )(--[\w=]+|\w+\.tsv)", r"<code>\1</code>", str(escape(text))))


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rnln_jax.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "commas": "{:,}".format,
    "percent": percent,
    "shorten": shorten,
    "with_code": _with_code,
}
