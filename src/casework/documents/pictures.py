"""Open scans and photos, and write them in a form that every model takes."""

import io
from collections.abc import Iterator

import pi_heif
from PIL import ExifTags, Image, ImageOps, ImageSequence

from casework.core.model import limits
from casework.core.model.errors import TooLarge
from casework.documents.parts import Binary

LONGEST_SIDE = 2_000
"""Providers scale larger pictures down, and some refuse them."""
_UNCHANGED_BYTES = 3 * limits.MIB
_UNCHANGED_FORMATS = ("PNG", "JPEG", "WEBP")

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `pages_of` has a limit that it can explain.


def pages_of(content: bytes) -> Iterator[Image.Image]:
    """Yield the picture upright and on white. Only a TIFF, such as a fax, has several pages."""
    with Image.open(io.BytesIO(content)) as file:
        for page in ImageSequence.Iterator(file) if file.format == "TIFF" else [file]:
            if page.width * page.height > limits.PICTURE_PIXELS:
                raise TooLarge(
                    f"It has {page.width:,} by {page.height:,} pixels, over the limit of "
                    f"{limits.PICTURE_PIXELS:,}. Scan it at a lower resolution."
                )
            page.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))
            upright = ImageOps.exif_transpose(page)
            if upright.mode.startswith("I"):  # Converting 16 bits to 8 would clip them, not scale them.
                upright = upright.point(lambda value: value / 256).convert("L")
            upright = upright.convert("RGBA")
            upright.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            yield Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright).convert("RGB")


def for_model(content: bytes) -> Iterator[Binary]:
    """Yield the file itself if every provider takes it, and otherwise a JPEG of each page."""
    with Image.open(io.BytesIO(content)) as file:
        is_upright = file.getexif().get(ExifTags.Base.Orientation, 1) == 1
        is_small = max(file.size) <= LONGEST_SIDE and len(content) <= _UNCHANGED_BYTES
        if file.format in _UNCHANGED_FORMATS and is_upright and is_small:
            file.load()  # This finds a picture that was cut off.
            yield Binary(Image.MIME[file.format], content)
            return
    for number, page in enumerate(pages_of(content), 1):
        if number > limits.PAGE_PICTURES:
            raise TooLarge(f"It has over {limits.PAGE_PICTURES} pages. Split it, or save it as a PDF.")
        yield as_jpeg(page)


def as_jpeg(picture: Image.Image) -> Binary:
    picture.convert("RGB").save(written := io.BytesIO(), "JPEG", quality=85)
    return Binary("image/jpeg", written.getvalue())
