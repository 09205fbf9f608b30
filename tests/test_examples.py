"""Every public name has an example in its docstring, and every example runs."""

import doctest
import inspect
import pkgutil
from importlib import import_module

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gaitstyle as gs

MODULES = [info.name for info in pkgutil.walk_packages(gs.__path__, "gaitstyle.")]
EXAMPLES = {
    test.name: test
    for name in MODULES
    for test in doctest.DocTestFinder().find(import_module(name))
    if test.examples
}
# Users meet what they need of these under other names, such as gs.Cycle, or as the command.
INNER_PARTS = ("core", "player", "cli", "__main__")
PARTS = [info.name for info in pkgutil.iter_modules(gs.__path__) if info.name not in INNER_PARTS]


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    example = EXAMPLES[name]
    example.globs = {"gs": gs, "np": np}  # As in a user's session: none of the module's names.
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, _ = runner.run(example, out=report.append)
    plt.close("all")
    assert not failed, "".join(report)


@pytest.mark.parametrize("part", ["", *PARTS])
def test_every_public_name_has_an_example(part):
    module = import_module(f"gaitstyle.{part}") if part else gs
    public = {name: getattr(module, name) for name in module.__all__}
    callables = {name: x for name, x in public.items() if inspect.isclass(x) or callable(x)}
    assert [name for name, x in callables.items() if ">>>" not in (x.__doc__ or "")] == []
