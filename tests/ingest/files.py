"""Small PDF, DOCX and XLSX files, written from scratch."""

import io
import zipfile

import xlsxwriter

LIGATURE, INVALID = "\x01", "\x02"
"""In a PDF's text, the glyphs that map to U+FB01 and to the lone surrogate U+D801."""

_TO_UNICODE = (
    "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Own def /CMapType 2 def "
    "1 begincodespacerange <00> <FF> endcodespacerange 2 beginbfchar <01> <FB01> <02> <D801> endbfchar "
    "1 beginbfrange <20> <7E> <0020> endbfrange endcmap end end"
)
_COURIER = "<< /Type /Font /Subtype /Type1 /BaseFont /Courier >>"
_WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:v="urn:schemas-microsoft-com:vml"'
LINKS = 'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
IMAGE = "q 200 0 0 200 72 500 cm BI /W 2 /H 2 /BPC 8 /CS /G ID abcd EI Q"


def line(text, x=72, y=700, size=11):
    return f"BT /F1 {size} Tf {x} {y} Td <{text.encode('latin-1').hex()}> Tj ET\n"


def lines(*texts, x=72, y=700):
    return "".join(line(text, x, y - 14 * number) for number, text in enumerate(texts))


def pdf(*pages, encrypted=False, catalog="", each_page="", more=()):
    """Each page is its drawing commands. `catalog` and `each_page` are further entries; `more` objects come last."""
    kids = " ".join(f"{5 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /ToUnicode 4 0 R "
        "/Encoding << /BaseEncoding /WinAnsiEncoding /Differences [1 /fi /x] >> >>",
        _stream(_TO_UNICODE),
    ]
    for page in pages:
        rest = f"/Resources << /Font << /F1 3 0 R /F2 {_COURIER} >> >> /Contents {len(objects) + 2} 0 R {each_page}"
        objects += [f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {rest} >>", _stream(page)]
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + len(more) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate([*objects, *more], 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>" * encrypted
    trailer = f"trailer << /Size {len(objects) + len(more) + 1} /Root 1 0 R {lock} >>\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + table + trailer).encode()


def _stream(content):
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(text, style="", properties=""):
    properties = f'<w:pStyle w:val="{style}"/>' * bool(style) + properties
    return f"<w:p><w:pPr>{properties}</w:pPr>{text if text.startswith('<') else run(text)}</w:p>"


def docx(body, parts=(), linked=(), **notes):
    """`parts` gives the inner XML of others, such as `styles`. `notes` gives a `footnote` or an `endnote` of id 1.

    `linked` gives the name and the content of further files, by the id of the link to each.
    """
    parts = {"document": f"<w:body>{body}</w:body>", **dict(parts)}
    parts |= {f"{kind}s": f'<w:{kind} w:id="1">{paragraph(text)}</w:{kind}>' for kind, text in notes.items()}
    files = {f"word/{name}.xml": f"<w:{name} {_WORD} {LINKS}>{xml}</w:{name}>" for name, xml in parts.items()}
    files |= {f"word/{name}": content for name, content in dict(linked).values()}
    targets = {name: f"{name}.xml" for name in parts} | {key: name for key, (name, _) in dict(linked).items()}
    return archive({**files, "word/_rels/document.xml.rels": relationships(targets)})


def relationships(targets):
    """By id, which less its digits is the kind too."""
    links = (
        f'<Relationship Id="{key}" Type="x/{key.rstrip("0123456789")}" Target="{to}"/>' for key, to in targets.items()
    )
    return f"<Relationships>{''.join(links)}</Relationships>"


def archive(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in parts.items():
            package.writestr(name, content)
    return buffer.getvalue()


def xlsx(hidden=(), then=None, **sheets):
    """Each sheet is its rows, or values by cell name. `then` gets the last sheet and a maker of formats."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yyyy"}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            if name in hidden:
                sheet.hide()
            if isinstance(rows, dict):
                for cell, value in rows.items():
                    sheet.write(cell, value)
            else:
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        if then:
            then(sheet, lambda **properties: workbook.add_format(properties))
    return buffer.getvalue()
