"""Renders a page. Jinja escapes all text; only our own charts go in as markup."""

from base64 import b64encode
from pathlib import PurePath

import jinja2

from spanwatch.report.document import Page
from spanwatch.report.wording import SIMULATED


def render(page: Page) -> str:
    """Return the page as HTML."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("spanwatch.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        page=page,
        source=PurePath(page.source).name,  # a page is handed on; its folders need not be
        simulated=SIMULATED,
        base64=lambda content: b64encode(content).decode(),
        kind=lambda block: type(block).__name__,
    )
