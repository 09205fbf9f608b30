"""The library's advice names Python arguments. This spells them as the command's options."""

import re

_OPTIONS = (
    *("pattern", "id_column", "person_from", "uniform", "rate", "unit", "aspect", "image_size"),
    *("person", "skeleton", "keypoints", "sheet", "subject", "gait", "standing", "marker_map"),
    *("joints", "y_axis", "labels", "column", "graded", "covariates", "reference"),
)
_PHRASES = {
    r"(?:preprocessor=)?GaitPreprocessor\(standing=gaitstyle\.read\(('[^']*')\)\)": r"standing=\1",
    r"(?:preprocessor=)?GaitPreprocessor\((gait='\w+')\)": r"\1",
    r'(?:GaitPreprocessor\()?camera=\{"y_axis": ("\w+")\}\)?': r"y_axis=\1",
    r"marker_map=\{'(\w+)': '([^']*)', \.\.\.\}": r'--marker-map "\1=\2" and so on',
    r"image_size=\(width, height\)": "--image-size WIDTH HEIGHT",
    r"aspect=width / height": "--aspect (width over height)",
    r"keypoints=\[\.\.\.\]": "keypoints=",
    r"Pass load_study the argument": "To say who walks, use the option",
    r" gaitstyle\.read reads a single file\.": "",
    r"^default_rate": "--rate",
    r"^n_permutations": "--permutations",
    r" \(see body_check\)": "",
}
# What follows the value sets an argument apart from a file's name, such as rate=100_walk.c3d.
_ARGUMENT = re.compile(
    rf"(?<![^\s(])(?<!Save )({'|'.join(_OPTIONS)})="
    r"""(r?"[^"]*"|'[^']*'|True|False|\d+)?(?=[.,;:)]?(?:\s|$))"""
)


def for_command_line(message: str) -> str:
    r"""Return a message of the library with its arguments spelled as options of ``gaitstyle``.

    Examples
    --------
    >>> print(gs.report.for_command_line('Pass rate=, or person_from=r"^(.+?)_".'))
    Pass --rate, or --person-from "^(.+?)_".
    """
    for phrase, plain in _PHRASES.items():
        message = re.sub(phrase, plain, message)
    return _ARGUMENT.sub(_as_option, message)


def _as_option(argument: re.Match[str]) -> str:
    option, value = "--" + argument[1].replace("_", "-"), argument[2]
    if value in (None, "True"):
        return option
    if value == "False":
        return option.replace("--", "--no-")
    if value.isdigit():
        return f"{option} {value}"
    # Double quotes, because they work in the shells of Windows too.
    return f'{option} "{value.removeprefix("r")[1:-1]}"'
