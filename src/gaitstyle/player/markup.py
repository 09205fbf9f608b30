"""Arrays and settings to self-contained HTML. All user text passes through here."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np
from numpy.typing import NDArray

_GAP, _STEPS = np.iinfo(np.int16).min, np.iinfo(np.int16).max
_DEFINITION = re.compile(r"<style data-gaitstyle>.*?</script>", re.DOTALL)


def pack(values: NDArray[np.floating]) -> dict[str, object]:
    """Encode an array of shape (frames, joints, dims) in 16 bits a value, for ``stage.js``."""
    gaps = ~np.isfinite(values)
    step = float(np.abs(values).max(initial=0, where=~gaps)) / _STEPS or 1.0
    steps = np.where(gaps, _GAP, np.rint(values / step)).astype("<i2")
    return {"shape": values.shape, "step": step, "data": base64.b64encode(steps.tobytes()).decode()}


def scripted_element(package: str, name: str, settings: Mapping[str, object]) -> str:
    """Return a custom element together with the code that brings it to life.

    The browser starts such an element wherever and however often it lands, so it needs no id.

    Parameters
    ----------
    package, name : str
        Where ``name.css`` and the scripts are. These define ``start(root, settings)``,
        and may use what ``stage.js`` defines.
    settings : dict
        Passed to ``start``. It travels as an escaped attribute, never as code.
    """
    tag, code = _definition(package, name)
    text = json.dumps(settings, allow_nan=False, separators=(",", ":"))
    # MathJax would typeset a label between dollar signs.
    return (
        f'<{tag} class="gaitstyle-{name} tex2jax_ignore mathjax_ignore" '
        f'data-settings="{html.escape(text)}">'
        f"<span>This needs JavaScript. In Jupyter, trust the notebook or the HTML file.</span>"
        f"</{tag}>{code}"
    )


def document(title: str, body: str) -> str:
    """Return a whole page around the markup `body`. The page may not use the network.

    However many players `body` holds, the page has one copy of their style and script.
    """
    definitions = "".join(dict.fromkeys(_DEFINITION.findall(body)))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta name="color-scheme" content="light dark">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">"
        f"<title>{html.escape(title)}</title></head>\n"
        f"<body>{_DEFINITION.sub('', body)}{definitions}</body></html>\n"
    )


@cache
def _definition(package: str, name: str) -> tuple[str, str]:
    style = (files(package) / f"{name}.css").read_text("ascii")
    own = (file for file in files(package).iterdir() if file.name.endswith(".js"))
    scripts = {file.name: file for file in [files("gaitstyle.player") / "stage.js", *own]}
    script = '"use strict";' + "".join(scripts[key].read_text("ascii") for key in sorted(scripts))
    # A notebook may hold outputs of several releases; each must meet its own code.
    tag = f"gaitstyle-{name}-{hashlib.sha256(script.encode()).hexdigest()[:8]}"
    style += f"{tag}:defined > span {{ display: none; }}"  # the note for pages without scripts
    script = f'(() => {{{script}define("{tag}");}})();'
    return tag, f"<style data-gaitstyle>{style}</style><script>{script}</script>"
