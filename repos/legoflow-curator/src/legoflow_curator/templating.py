"""Renders the package's Dockerfiles, scripts and prompts. A missing variable is an error."""

import json
import shlex
from functools import cache

import jinja2

from legoflow_curator.files import packaged


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(packaged(".")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["quote"] = shlex.quote
    environment.filters["json"] = json.dumps
    return environment


def render(template: str, **values: object) -> str:
    """Render `template`, given as a path inside the package."""
    return _environment().get_template(template).render(**values)
