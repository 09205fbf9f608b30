"""The saved file: a zip archive of one JSON document and the bytes of its arrays."""

import json
import zipfile
import zlib
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from gaitstyle.core import InputError, ReadError, replacing
from gaitstyle.persistence.decoding import Decoder
from gaitstyle.persistence.encoding import Encoder

#: The newest file format that this version writes and reads.
FORMAT = 3

# Not an import statement, which would tie this part to every part that the package names.
_VERSION = import_module("gaitstyle").__version__
_DOCUMENT, _ARRAYS = "gaitstyle.json", "arrays.bin"
# We store without compression, so a file holds what it weighs. Some room is left for files that
# another tool has packed again.
_MOST_INFLATION, _ALWAYS_ALLOWED = 20, 16_000_000
_MOST_JSON = 256_000_000
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


def save(thing: Any, path: str | PathLike[str]) -> None:
    """Save cycles, a study, an estimator or a pipeline of estimators to one file.

    The file is replaced in one step, so a failed write leaves the old one whole. A saved model
    holds no recordings and no paths.

    Parameters
    ----------
    thing : Cycle, Recording, Study, estimator or Pipeline
        Or a list or dict of them. Estimators must be this library's own.
    path : path
        Used as it is; ``.gait`` is the customary suffix.

    Raises
    ------
    InputError
        If `thing` holds something that cannot be saved. No file is touched then.

    Examples
    --------
    >>> study = gs.datasets.make_study(12)
    >>> gs.save({"study": study, "model": gs.ExpressiveClassifier().fit(study, "sex")}, "sex.gait")
    """
    if not isinstance(path, str | PathLike):
        raise InputError(
            f"save takes the thing, then a path; got {type(path).__name__} as the path."
        )
    encoder = Encoder()
    content = encoder.encode(thing, type(thing).__name__)
    document = json.dumps(
        {"format": FORMAT, "written_by": _VERSION, "content": content}, separators=(",", ":")
    )
    if len(document) > _MOST_JSON:
        raise InputError(f"Too many objects for one file ({_MOST_JSON:,} bytes of JSON). Split it.")
    with replacing(Path(path)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), document)
        with archive.open(zipfile.ZipInfo(_ARRAYS), "w", force_zip64=True) as stream:
            encoder.write_arrays(stream)


def load(path: str | PathLike[str]) -> Any:
    """Load what :func:`save` wrote.

    A file can only name classes from a fixed list; it cannot make this function run or import
    anything else.

    Parameters
    ----------
    path : path

    Returns
    -------
    object
        What was saved. A model gives the same scores as before, to the last bit.

    Raises
    ------
    ReadError
        If the file is missing, damaged, not ours, or of a newer format.

    Examples
    --------
    >>> gs.save(gs.datasets.make_study(12), "study.gait")
    >>> len(gs.load("study.gait"))
    12
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise ReadError(f"Cannot load {path}: there is no such file.")
    try:
        with zipfile.ZipFile(path) as archive:
            _check_members(archive, path.stat().st_size)
            document = json.loads(_read(archive, _DOCUMENT))
            old_version = _old_version(document["format"])
            with archive.open(_ARRAYS) as stream:
                decoder = Decoder(stream, archive.getinfo(_ARRAYS).file_size, old_version)
                return decoder.decode_all(document["content"])
    except ReadError as error:
        raise ReadError(f"Cannot load {path}: {error}") from None
    except _DAMAGE as error:
        raise ReadError(
            f"Cannot load {path}: it is damaged, or was not written by gaitstyle.save ({error}). "
            "For a recording, use gaitstyle.read."
        ) from error


def _check_members(archive: zipfile.ZipFile, file_size: int) -> None:
    members = archive.infolist()
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise ValueError("an unknown kind of compression")
    size = sum(member.file_size for member in members)
    if size > max(_ALWAYS_ALLOWED, _MOST_INFLATION * file_size):
        raise ReadError(f"its {file_size:,} bytes would unpack to {size:,}; no saved file does.")
    if archive.getinfo(_DOCUMENT).file_size > _MOST_JSON:
        raise ReadError(f"it holds more than {_MOST_JSON:,} bytes of JSON.")


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    # With a size, reading unpacks no more than the member declares, whatever it holds.
    with archive.open(name) as stream:
        return stream.read(archive.getinfo(name).file_size)


def _old_version(version: int) -> int | None:
    """Return a file's format if it is older than ours; refuse one that we cannot read."""
    if version > FORMAT:
        raise ReadError(
            f"it has format {version}, which is newer than format {FORMAT} of "
            f"gaitstyle {_VERSION}. Upgrade gaitstyle."
        )
    if version not in range(1, FORMAT + 1):
        raise ValueError(f"format {version!r}")
    return version if version < FORMAT else None
