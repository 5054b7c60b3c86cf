"""Strategies that damage sound files, and the rule that every reader is held to.

The seeded examples are few. ``SPANWATCH_FUZZ=1000`` draws that many new ones for each test.
"""

import copy
import os
import re
from contextlib import contextmanager
from datetime import timedelta

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from spanwatch import SpanwatchError

_EXAMPLES = int(os.environ.get("SPANWATCH_FUZZ", "0"))
fuzzing = settings(
    max_examples=_EXAMPLES or 8,
    derandomize=not _EXAMPLES,
    deadline=timedelta(seconds=20) if _EXAMPLES else None,
    suppress_health_check=list(HealthCheck),
)

CELLS = (
    "", " ", "0", "-1", "1e308", "-1e308", "1e-320", "9" * 25, "9" * 400, "nan", "inf", "1,5",
    "²", "٣", "0000-00-00", "9999-12-31 24:00", "0001-01-01T00:00+14:00", "2025-02-30", "T",
    "2025-01-10T06:00Z", "01/02/03", "%", "%Q", "{}", "{0}", "^.*$", "*", "^a$", '"', "'", "\\",
    "\r", "\n", ",", ";", "\t", "\ufeff", "覆冰", "ß", "time", "site", "date", "hour", "flags",
    "wind (kn)", "latitude", "member", "[site]", "TOA5", "Total", "true", "x" * 300,
    "M", "25:61", "\0",
)  # fmt: skip
cells = st.sampled_from(CELLS) | st.text(max_size=6)
json_values = st.one_of(
    st.sampled_from([None, True, 0, -1, 2**31, 2**64, 10**400, 1e308, -1e308, 0.5, [], {}, [[]]]),
    st.sampled_from([[None], [1, "a"], [{}], {"a": {}}, float("nan"), float("inf"), "\ud800"]),
    cells,
)
_TOKEN = re.compile(r'([,;\t\n" ])')


@st.composite
def damaged_bytes(draw, content):
    """Overwrite, drop, repeat or cut off some bytes."""
    content = bytearray(content)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.randoms(use_true_random=True)).randrange(len(content) + 1)
        match draw(
            st.sampled_from(["overwrite", "overwrite", "overwrite", "drop", "repeat", "cut"])
        ):
            case "overwrite":
                new = draw(st.sampled_from([b"\xff" * 4, b"\0" * 4]) | st.binary(max_size=2))
                content[at : at + len(new)] = new
            case "drop":
                del content[at : at + draw(st.integers(1, 40))]
            case "repeat":
                content[at:at] = content[at : at + draw(st.integers(1, 40))]
            case "cut":
                del content[at:]
    return bytes(content)


@st.composite
def damaged_text(draw, text):
    """Change some cells, or all that are alike; drop, repeat or cut off some lines."""
    for _ in range(draw(st.integers(1, 3))):
        tokens, lines = _TOKEN.split(text), text.splitlines(keepends=True) or [""]
        token, line = (draw(st.sampled_from(range(len(each)))) for each in (tokens, lines))
        match draw(st.sampled_from(["cell", "cell", "alike", "alike", "drop", "repeat", "cut"])):
            case "cell":
                text = "".join([*tokens[:token], draw(cells), *tokens[token + 1 :]])
            case "alike":
                new = draw(cells)
                text = "".join(new if each == tokens[token] != "" else each for each in tokens)
            case "drop":
                text = "".join(lines[:line] + lines[line + 1 :])
            case "repeat":
                text = "".join(lines[: line + 1] + lines[line:])
            case "cut":
                text = "".join(tokens[:token])
    return text


@st.composite
def damaged_json(draw, document):
    """Replace, remove or rename some parts of a document, at any depth."""
    root = [copy.deepcopy(document)]
    for _ in range(draw(st.integers(1, 2))):
        parent, key = draw(st.sampled_from(list(_parts(root))))
        change = draw(st.sampled_from(["replace", "replace", "remove", "rename"]))
        if change == "replace" or parent is root:
            parent[key] = copy.deepcopy(draw(json_values))
        elif change == "rename" and isinstance(parent, dict):
            parent[draw(cells)] = parent.pop(key)
        else:
            del parent[key]
    return root[0]


def _parts(parent):
    for key in parent if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _parts(parent[key])


@contextmanager
def read_or_refused(*names):
    """Let through no failure but a message of ours that is short and names a file or an option."""
    try:
        yield
    except SpanwatchError as error:
        message = str(error)
        assert any(name in message for name in names), message
        assert max(map(len, message.splitlines())) < 3000, message
        assert "\0" not in message
