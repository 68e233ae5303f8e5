"""Make small PDFs and pictures."""

import io

from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas


def pdf(*pages, **options):
    """A page is a text, a list of (x, y, text), a picture, or a function that draws on the canvas."""
    canvas = Canvas(written := io.BytesIO(), invariant=True, **options)
    for page in pages:
        if isinstance(page, Image.Image):
            canvas.drawImage(ImageReader(page), 0, 0, 595, 842)
        elif callable(page):
            page(canvas)
        else:
            for x, y, text in [(60, 700, page)] if isinstance(page, str) else page:
                canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return written.getvalue()


def picture(*lines, size=(700, 300)):
    image = Image.new("RGB", size, "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((40, 40 + 60 * number), line, "black", ImageFont.load_default(32))
    return image


def saved(image, format="PNG", **options):
    image.save(written := io.BytesIO(), format, **options)
    return written.getvalue()
