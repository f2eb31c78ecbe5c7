import io

from docindex.documents import Report
from docindex.formats.options import Options
from docindex.formats.problems import Log
from docindex.formats.records import read_records


def as_tuples(batches):
    return [row for batch in batches for row in zip(batch.ids, batch.titles, batch.texts, batch.fields, strict=True)]


def read_batches(name, content, **options):
    report = Report()
    stream = io.BufferedReader(io.BytesIO(content.encode() if isinstance(content, str) else content))
    return list(read_records(stream, "s", Options(**options), Log(name, report))), report


def read(name, content, **options):
    """The (id, title, text, fields) of each document, and the report."""
    batches, report = read_batches(name, content, **options)
    return as_tuples(batches), report


def reasons(report):
    return [problem.reason for problem in report.failed]


def workbook(**sheets):
    import openpyxl

    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()
