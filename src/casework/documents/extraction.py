"""The generators that run in a worker. They choose the parser for a file's format."""

from collections.abc import Iterator

from casework.core.model import limits
from casework.core.model.errors import CaseworkError, Invalid, TooLarge
from casework.documents import ocr, pdf, pictures
from casework.documents.formats import format_of
from casework.documents.parts import Binary, Part, Sight
from casework.documents.text import plain_text_of

_PAGE_SIDE = 1_400
"""A page is drawn this long for a model. An A4 page then has 120 dots to the inch."""
_MAILS_WITHIN_MAILS = 3


def text_parts(content: bytes, name: str, address: str = "") -> Iterator[str]:
    """Yield a file's text in parts, such as its pages, until there is as much as may be read."""
    room = limits.READ_CHARS
    for part in _text_parts(content, name, address, 0):
        yield part[:room]
        if (room := room - len(part)) <= 0:
            return


def typed_parts(content: bytes, name: str) -> Iterator[str]:
    """Yield a file's text without reading the pictures of a PDF, which takes seconds for each page."""
    if format_of(content, name) != "pdf":
        yield from text_parts(content, name)
        return
    with pdf.opened(content) as document:
        if not any(texts := [pdf.text_of(page) for page in pdf.pages_of(document)]):
            raise Invalid("It has no text, only pictures.")
        yield from texts


def model_parts(content: bytes, name: str, sight: Sight, pdf_bytes: int) -> Iterator[Part]:
    """Yield what a model is given of a file. It takes a PDF of at most `pdf_bytes` as it is."""
    kind = format_of(content, name)
    if sight == "text" or kind not in ("pdf", "picture"):
        yield from text_parts(content, name)
    elif kind == "picture":
        yield from pictures.for_model(content)
    else:
        yield from _pdf_for_model(content, sight == "pdfs" and len(content) <= pdf_bytes)


def first_page(content: bytes) -> Iterator[Binary]:
    """Yield a picture of the first page of a PDF, or of a scan in a format that browsers do not show."""
    if format_of(content, "") == "picture":
        yield pictures.as_jpeg(next(pictures.pages_of(content)))
        return
    with pdf.opened(content) as document:
        yield pictures.as_jpeg(pdf.picture_of(document[0], _PAGE_SIDE))


def _text_parts(content: bytes, name: str, address: str, depth: int) -> Iterator[str]:
    match "web_page" if address else format_of(content, name):
        case "pdf":
            yield from _pdf_pages(content)
        case "picture":
            if not ocr.is_installed():
                raise Invalid(f"It is a picture. {ocr.ADVICE}")
            for number, page in enumerate(pictures.pages_of(content), 1):
                _check_scanned_pages(number)
                yield ocr.text_of(page)
        case "office":
            from casework.documents import office

            yield from office.parts_of(content)
        case "web_page":
            from casework.documents import web_pages

            yield from web_pages.parts_of(content, address)
        case "mail":
            yield from _mail(content, depth)
        case "text":
            yield plain_text_of(content)


def _pdf_pages(content: bytes) -> Iterator[str]:
    scans, has_text = 0, False
    with pdf.opened(content) as document:
        for number, page in enumerate(pdf.pages_of(document), 1):
            if not pdf.is_scan(page, text := pdf.text_of(page)):
                has_text = has_text or bool(text)
            elif ocr.is_installed():
                _check_scanned_pages(scans := scans + 1)
                text, has_text = ocr.text_of(pdf.picture_of(page, pictures.LONGEST_SIDE)), True
            else:
                scans, text = scans + 1, f"[This page is a picture. {ocr.ADVICE}]"
            yield _page(number, text)
    if scans and not has_text:
        raise Invalid(f"It has no text, only pictures, as a scan does. {ocr.ADVICE}")


def _pdf_for_model(content: bytes, may_go_whole: bool) -> Iterator[Part]:
    with pdf.opened(content) as document:
        if may_go_whole and len(document) <= limits.NATIVE_PDF_PAGES and not pdf.has_password(document):
            text_bytes = sum(len(pdf.text_of(page).encode()) for page in pdf.pages_of(document))
            yield Binary("application/pdf", content, len(document), text_bytes)
        elif len(document) > limits.PAGE_PICTURES:
            yield from text_parts(content, "")
        else:
            for number, page in enumerate(pdf.pages_of(document), 1):
                yield _page(number, pdf.text_of(page))
                yield pictures.as_jpeg(pdf.picture_of(page, _PAGE_SIDE))


def _mail(content: bytes, depth: int) -> Iterator[str]:
    from casework.documents import mail

    message = mail.parse(content)
    headers = {"From": message.sender, "To": ", ".join(message.to), "Date": message.date}
    yield "\n".join(f"{name}: {it}" for name, it in (headers | {"Subject": message.subject}).items() if it)
    yield message.text
    for attached in message.attachments:
        yield f"--- Attachment {attached.name} ---"
        try:
            if depth < _MAILS_WITHIN_MAILS:
                yield from list(_text_parts(attached.content, attached.name, "", depth + 1))
        except Exception as error:
            yield f"[It cannot be read. {error if isinstance(error, CaseworkError) else 'It is damaged.'}]"


def _page(number: int, text: str) -> str:
    return f"--- PDF page {number} ---\n{text}"


def _check_scanned_pages(number: int) -> None:
    if number > limits.SCANNED_PAGES:
        raise TooLarge(f"It has over {limits.SCANNED_PAGES} scanned pages. Split it.")
