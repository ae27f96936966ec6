"""Opening a file on a disk or in an object store, with decompression, and with errors that name the file."""

import bz2
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, Any

from dtgrams.corpus.files.formats import MAGIC_BYTES_LENGTH, check_format
from dtgrams.corpus.files.locations import open_file
from dtgrams.errors import InputError, UnreadableError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_BUFFER_BYTES = 2**14


def _open_zstd(file: IO[bytes]) -> Any:
    # Reddit dumps declare a window of 2 GiB (2**31 bytes), which the decoder refuses by default.
    return zstd.open(file, options={zstd.DecompressionParameter.window_log_max: 31})


_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".zst": _open_zstd,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".gz": gzip.open,
}


@contextmanager
def open_bytes(path: str) -> Iterator[io.BufferedReader]:
    """Open a file for reading bytes, and decompress it if its suffix says so.

    Errors in reading or decoding, within the `with` block too, are raised as an `InputError` that names the file.
    If the disk or the network is at fault, so that another try may succeed, the subclass `UnreadableError` is raised.
    """
    decompress = _DECOMPRESSORS.get(PurePosixPath(path.lower()).suffix)
    try:
        with open_file(path) as file:
            content = decompress(file) if decompress else file
            yield io.BufferedReader(content, buffer_size=_BUFFER_BYTES)
    except EOFError as error:
        raise InputError(f"{path}: the archive is truncated; download it again") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: the file is not UTF-8; save it as UTF-8") from error
    except (OSError, zstd.ZstdError, lzma.LZMAError, zlib.error) as error:
        if decompress and _means_corrupt_data(error):
            raise InputError(f"{path}: the file is corrupt ({error})") from error
        raise UnreadableError(f"{path}: the file cannot be read ({error})") from error


def read_text(path: str, limit: int) -> str:
    """Return the content of a UTF-8 text file. Raise `InputError` if it has more than `limit` characters."""
    with open_bytes(path) as file:
        # This refuses a file whose suffix or first bytes show another format, such as a PDF or a zip archive.
        check_format(path, file.peek(MAGIC_BYTES_LENGTH))
        text = io.TextIOWrapper(file, encoding="utf-8-sig").read(limit + 1)
    if len(text) > limit:
        raise InputError(f"{path}: the file has more than {limit:,} characters, which is the limit; split it")
    # In UTF-16, every other byte of a text in Latin letters is zero.
    if text.count("\0") > len(text) // 4:
        raise InputError(f"{path}: the file is binary or UTF-16; save it as UTF-8")
    return text


def _means_corrupt_data(error: Exception) -> bool:
    """Return whether an error comes from the decompressor, and not from the disk or the network."""
    if not isinstance(error, OSError):
        return True
    # bz2 and gzip report bad data as an OSError without an error number.
    return type(error) in (OSError, gzip.BadGzipFile) and not error.errno
