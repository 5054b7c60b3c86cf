"""Reads pictures as cameras and phones save them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from spanwatch.arrays import Pixels
from spanwatch.errors import InputError
from spanwatch.files import PathLike
lazy from spanwatch.learn.lbp import stretched

MAX_MEGAPIXELS = 80
# Named, since Pillow hands some other formats to outside programs.
FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "GIF", "WEBP", "AVIF", "PPM")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".avif", ".ppm", ".pgm"}
)
# Each of Pillow's decoders has its own word for a damaged file.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, ArithmeticError, TypeError)


@dataclass(frozen=True)
class Copy:
    """A picture file's content, for a machine that cannot see the file."""

    name: str
    content: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name


def copy_of(path: Path) -> Copy:
    """Return a file's content, unless it is plainly no picture that we would read."""
    with _opened(path):
        return Copy(path.name, path.read_bytes())


def read_picture(path: PathLike | Copy) -> Pixels:
    """Return a picture upright, as 8-bit grey. Transparent parts are white."""
    with _opened(path) as picture:
        return np.array(_plain(picture, "L"))


def read_thumbnail(path: PathLike | Copy, side: int) -> Pixels:
    """Return a whole picture in colour, squeezed into a square."""
    with _opened(path) as picture:
        return np.array(_plain(picture, "RGB", side).resize((side, side)))


def small_jpeg(path: PathLike, side: int = 240) -> bytes:
    """Return a small copy for a page, with no metadata."""
    with _opened(path) as picture:
        small = ImageOps.contain(_plain(picture, "RGB", side), (side, side))
        Image.fromarray(np.asarray(small)).save(jpeg := io.BytesIO(), "JPEG")
    return jpeg.getvalue()


def time_taken(path: PathLike) -> datetime | None:
    """Return the time in a picture's EXIF, on the camera's clock."""
    with suppress(InputError), _opened(path) as picture:
        exif = picture.getexif()
        original = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
        stamp = str(original or exif.get(ExifTags.Base.DateTime))
        return datetime.strptime(stamp[:19], "%Y:%m:%d %H:%M:%S")
    return None


@contextmanager
def _opened(path: PathLike | Copy) -> Iterator[Image.Image]:
    try:
        if not isinstance(path, Copy) and Path(path).exists() and not Path(path).is_file():
            raise UnidentifiedImageError
        source = io.BytesIO(path.content) if isinstance(path, Copy) else path
        with Image.open(source, formats=FORMATS) as picture:
            if picture.width * picture.height > MAX_MEGAPIXELS * 1e6:
                raise Image.DecompressionBombError
            yield picture
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(
            f"{path} has over {MAX_MEGAPIXELS} megapixels. Save it smaller."
        ) from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is not a picture in any of {', '.join(FORMATS)}.") from error
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"it is damaged ({error})"
        raise InputError(f"The picture {path} cannot be read: {cause}.") from error


def _plain(picture: Image.Image, mode: str, side: int | None = None) -> Image.Image:
    """Decode to upright, opaque and 8 bits deep; perhaps smaller, but not under `side`."""
    picture.draft(mode, (side, side) if side else None)  # a JPEG can skip its colour, or its detail
    ImageOps.exif_transpose(picture, in_place=True)
    # Pillow's own conversion would clip deep pictures at 255, to white.
    if picture.mode.startswith("I;16"):
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    elif picture.mode in ("I", "F"):  # these have no fixed white
        picture = Image.fromarray(stretched(np.asarray(picture)))
    elif picture.has_transparency_data:
        white = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(white, picture.convert("RGBA"))
    return picture if picture.mode == mode else picture.convert(mode)
