import io
from concurrent.futures import ThreadPoolExecutor

import docx
import openpyxl
import psutil
import pytest
from PIL import ExifTags, Image

from casework import File, UnreadableFile, current_step, testing
from casework.core.model import limits
from casework.core.model.errors import CaseworkError
from casework.documents import extraction, ocr, workers
from casework.documents.text import parts_for_model, text_of
from support.documents import pdf, picture, saved
from support.dovecot import message
from support.world import single


def written(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def word():
    document = docx.Document()
    document.add_heading("Terms", 1)
    document.add_table(1, 2).rows[0].cells[1].text = "30, net"
    document.add_paragraph("Signed")
    document.sections[0].footer.add_paragraph("IBAN DE89")
    return written(document)


def excel():
    book = openpyxl.Workbook()
    book.active.append(["007", 1.5])
    book.create_sheet("Q2").append(["é"])
    return written(book)


def filled_form(canvas):
    canvas.drawString(60, 700, "Total")
    canvas.acroForm.textfield(name="total", value="318.50", x=200, y=695, height=18)


def sideways(canvas):
    canvas.rotate(90)
    for x, y, text in [(300, -130, "9.00"), (60, -130, "Total"), (60, -115, "Invoice 7")]:
        canvas.drawString(x, y, text)


PAGE = "--- PDF page 1 ---\n"
HTML = "<html><title>Bill</title><script>x()</script><p>Total <b>5 €</b></p><footer>IBAN DE89</footer>"
FILES = {
    "a.pdf": (lambda: pdf("Invoice R-7", "Café"), f"{PAGE}Invoice R-7\n\n--- PDF page 2 ---\nCafé"),
    "labels and values apart.pdf": (
        lambda: pdf([(300, 685, "9.00"), (300, 700, "R-7"), (60, 685, "Total"), (60, 700, "Number")]),
        f"{PAGE}Number  R-7\nTotal  9.00",
    ),
    "empty back.pdf": (lambda: pdf("A", lambda it: it.line(0, 9, 99, 9)), f"{PAGE}A\n\n--- PDF page 2 ---\n"),
    "form.pdf": (lambda: pdf(filled_form), f"{PAGE}Total  318.50"),
    "sideways.pdf": (lambda: pdf(sideways), f"{PAGE}Invoice 7\nTotal  9.00"),
    "after a blank line.txt": (lambda: b"\r\n" + pdf("Late"), f"{PAGE}Late"),
    "a.docx": (word, '# Terms\n\n,"30, net"\n\nSigned\n\nIBAN DE89'),
    "named wrongly.csv": (excel, "--- Sheet Sheet ---\n007,1.5\n\n--- Sheet Q2 ---\né"),
    "a.html": (HTML.encode, "# Bill\n\nTotal **5 €**\n\nIBAN DE89"),
    "a.eml": (
        lambda: message("Bill", "See it.", [("a.pdf", "application/pdf", pdf("Invoice 7"))], Date=None),
        "From: billing@supplier.example\nTo: us@firm.example\nSubject: Bill\n\nSee it.\n\n"
        f"--- Attachment a.pdf ---\n\n{PAGE}Invoice 7",
    ),
    "windows.csv": (lambda: "name;city\r\nRené;Orléans\r\n".encode("cp1252"), "name;city\nRené;Orléans\n"),
    "empty.txt": (bytes, ""),
    "wide.txt": (lambda: "Café".encode("utf-16"), "Café"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_text_of_a_file(name):
    make, text = FILES[name]

    assert text_of(make(), name) == text


def test_columns_of_prose_are_read_one_after_the_other():
    lines = {
        side: [f"the {side} column goes on in line {it}" for it in range(6)] for side in ("left", "right")
    }
    rows = [
        (x, 700 - 14 * at, lines[side][at]) for at in range(6) for side, x in (("left", 60), ("right", 320))
    ]
    heading = "A heading that is long enough to reach across both of the columns"

    text = text_of(pdf([*rows, (60, 740, heading)]), "a.pdf")

    assert [it for it in text.splitlines()[1:] if it] == [heading, *lines["left"], *lines["right"]]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (pdf("Secret", encrypt="hush"), "has a password"),
        (pdf("Invoice")[:300], "damaged"),
        (b"PK\x03\x04 torn", "damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "damaged"),
        (b"\0\1\2" * 9, "is no text"),
    ],
    ids=["password", "cut off", "torn", "torn picture", "binary"],
)
def test_a_file_without_text_is_refused(content, words):
    with pytest.raises(UnreadableFile, match=f"a.bin cannot be read.*{words}"):
        text_of(content, "a.bin")


@pytest.mark.slow
def test_a_scan_and_a_photo_that_lies_upside_down_are_read():
    page = picture("Invoice R-88214", "Total 1,476.20", size=(595, 842))

    assert text_of(pdf(page), "scan.pdf") == f"{PAGE}Invoice R-88214\nTotal 1,476.20"
    photo = saved(page.crop((0, 0, 595, 200)).rotate(182, fillcolor="white"), "JPEG")
    assert text_of(photo, "photo.jpg") == "Invoice R-88214\nTotal 1,476.20"


def test_without_the_ocr_extra_the_error_names_it(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    scan = picture("Total 5")

    for content in (pdf(scan), saved(scan)):
        with pytest.raises(CaseworkError, match=r"casework\[ocr\]"):
            list(extraction.text_parts(content, "scan"))
    assert "This page is a picture" in list(extraction.text_parts(pdf("Letter", scan), "both"))[1]


def test_a_worker_stays_for_the_next_file_and_a_dead_one_is_replaced():
    def pids():
        return {it.pid for it in psutil.Process().children() if workers.__name__ in it.cmdline()}

    with ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(lambda it: text_of(pdf(f"Number {it}"), "a.pdf"), range(24)))
    assert texts == [f"{PAGE}Number {it}" for it in range(24)]
    before = pids()
    assert 1 <= len(before) <= 4
    text_of(pdf("Again"), "a.pdf")
    assert pids() == before

    for pid in before:
        (process := psutil.Process(pid)).kill()
        process.wait(10)
    assert text_of(pdf("After"), "a.pdf") == f"{PAGE}After"


def test_a_photo_reaches_a_model_upright_and_small():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo = saved(picture("Total", size=(4_000, 3_000)), "JPEG", exif=exif)
    fax = saved(picture("One"), "TIFF", save_all=True, append_images=[picture("Two")])

    [part] = parts_for_model(photo, "photo.jpg", "pictures", 0)

    assert Image.open(io.BytesIO(part.content)).size == (1_500, 2_000)
    assert [it.media_type for it in parts_for_model(fax, "fax.tif", "pdfs", 0)] == ["image/jpeg"] * 2


def test_a_step_makes_a_file_and_reads_its_text():
    def make() -> tuple[File, str]:
        file = current_step().add_file("bill.pdf", pdf("Invoice 7"))
        return file, file.text()

    async def read(case, item):
        file, at_once = await case.step("Make", make)
        return [file.media_type, at_once, await case.step("Read", file.text)]

    assert testing.run(single(read)).result == [["application/pdf", *[f"{PAGE}Invoice 7"] * 2]]


@pytest.mark.limit("READ_CHARS", "READING_SECONDS")
def test_the_length_of_a_text_and_the_time_to_read_it(monkeypatch):
    assert len(text_of(b"x" * (limits.READ_CHARS + 1), "a.txt")) == limits.READ_CHARS

    monkeypatch.setattr(limits, "READING_SECONDS", 0)
    with pytest.raises(UnreadableFile, match="could not be read within"):
        text_of(pdf(*["Slow"] * 50), "a.pdf")


@pytest.mark.limit("PICTURE_PIXELS", "SCANNED_PAGES")
def test_the_size_of_a_scan(monkeypatch):
    with pytest.raises(UnreadableFile, match="lower resolution"):
        text_of(saved(Image.new("1", (limits.PICTURE_PIXELS // 10_000 + 1, 10_000))), "a.png")

    monkeypatch.setattr(ocr, "text_of", lambda _: "Read")
    dot = Image.new("L", (2, 2))
    pages = extraction.text_parts(
        saved(dot, "TIFF", save_all=True, append_images=[dot] * limits.SCANNED_PAGES), ""
    )
    assert [next(pages) for _ in range(limits.SCANNED_PAGES)] == ["Read"] * limits.SCANNED_PAGES
    with pytest.raises(CaseworkError, match="scanned pages"):
        next(pages)


@pytest.mark.slow
@pytest.mark.limit("NATIVE_PDF_PAGES", "PAGE_PICTURES")
def test_a_long_pdf_reaches_a_model_as_its_text():
    def kinds(pages, sight):
        parts = parts_for_model(pdf(*["Page"] * pages), "a.pdf", sight, limits.MIB)
        return {getattr(it, "media_type", "text") for it in parts}

    assert kinds(limits.NATIVE_PDF_PAGES, "pdfs") == {"application/pdf"}
    assert kinds(limits.NATIVE_PDF_PAGES + 1, "pdfs") == {"text"}
    assert kinds(limits.PAGE_PICTURES, "pictures") == {"text", "image/jpeg"}
    assert kinds(limits.PAGE_PICTURES + 1, "pictures") == {"text"}
