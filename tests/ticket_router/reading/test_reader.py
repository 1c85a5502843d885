import csv
import io
import json
import os
import threading
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ticket_audit import trim
from ticket_router.errors import UserError
from ticket_router.reading import ReadOptions, read_tickets

CLEAN = [("1", "Charged twice, café; why?", "billing"), ("2", 'The "sync"\nfails', "NA")]
HEADER = ("ticket_id", "text", "label")


def format_rows(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def build_workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def list_triples(tickets):
    return list(zip(tickets.ids, tickets.texts, tickets.labels, strict=True))


@pytest.fixture
def read(tmp_path):
    def read(content, need_labels=True, **options):
        path = tmp_path / "export"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tickets(path, ReadOptions(**options), need_labels=need_labels)

    return read


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in CLEAN]
FORMS = {
    "commas": format_rows([HEADER, *CLEAN]),
    "semicolons": format_rows([HEADER, *CLEAN], delimiter=";"),
    "tabs": format_rows([HEADER, *CLEAN], delimiter="\t"),
    "bom and quotes": "\ufeff" + format_rows([HEADER, *CLEAN], quoting=csv.QUOTE_ALL),
    "sep line": "sep=;\n" + format_rows([HEADER, *CLEAN], delimiter=";"),
    "titles": format_rows([["Tickets, by text"], ["", "", ""], ["Week", "1"], HEADER, *CLEAN]),
    "empty rows": format_rows([HEADER, ["", "", ""], CLEAN[0], [], [" "], CLEAN[1], ["", "", ""]]),
    "two exports joined": format_rows([HEADER, CLEAN[0], HEADER, CLEAN[1]]),
    "other names": format_rows([("Ticket ID", " Body ", "QUEUE"), *CLEAN]),
    "reordered": format_rows([row[::-1] for row in (HEADER, *CLEAN)]),
    "trailing commas": format_rows([HEADER, *((*row, "") for row in CLEAN)]),
    "typed with spaces": 'id, text, label\n1, "Charged twice, café; why?", billing\n'
    '2, "The ""sync""\nfails", NA',
    "json lines": "\n\n".join(map(json.dumps, OBJECTS)),
    "vertical bars": format_rows([HEADER, *CLEAN], delimiter="|"),
    "declared delimiter": "sep=^\r\n" + format_rows([HEADER, *CLEAN], delimiter="^"),
    "title as wide as the table": format_rows([["Support", "Weekly", "Internal"], HEADER, *CLEAN]),
    "title with a column's name": format_rows([["Subject:", "Weekly export"], HEADER, *CLEAN]),
    "empty columns": format_rows(
        [(*HEADER, "", "queue", ""), *((*row, "", "", "") for row in CLEAN)]
    ),
    "identical columns": format_rows([(*row, row[1]) for row in (HEADER, *CLEAN)]),
    "indented objects": "\n".join(json.dumps(item, indent=2) for item in OBJECTS),
    "concatenated pages": "".join(json.dumps([item]) for item in OBJECTS),
    "wrapped pages": "\n".join(json.dumps({"tickets": [item], "next": None}) for item in OBJECTS),
    "wrapped beside other lists": json.dumps(
        {"groups": [{"id": 1, "description": "First line"}], "tickets": OBJECTS}, indent=1
    ),
    "tickets with comments": "\n".join(
        json.dumps(item | {"comments": [{"id": 9, "subject": "Re", "body": "Hi"}]})
        for item in OBJECTS
    ),
    "pandas columns": json.dumps(
        {name: {str(index): item[name] for index, item in enumerate(OBJECTS)} for name in HEADER}
    ),
    "pandas index": json.dumps(dict(enumerate(OBJECTS))),
    "pandas split": json.dumps({"columns": HEADER, "index": [0, 1], "data": CLEAN}),
    "lists of values": json.dumps({name: [item[name] for item in OBJECTS] for name in HEADER}),
    "json list": json.dumps(OBJECTS, indent=2),
    "workbook": build_workbook(notes=[["Read me"]], data=[["Tickets"], [], HEADER, *CLEAN]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_tickets(read, form):
    assert list_triples(read(FORMS[form])) == CLEAN


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_only_when_named(read, encoding):
    data = FORMS["semicolons"].encode(encoding)
    with pytest.raises(UserError, match=r"not valid UTF-8.*encoding.*cp1252"):
        read(data)
    assert list_triples(read(data, encoding=encoding)) == CLEAN


def test_reader_decisions_are_noted(read):
    assert read("Report\nBody;Queue\n;\nhello;a\nshort\n").notes == (
        'Took the column "Body" as the text.',
        'Took the column "Queue" as the label.',
        "Skipped 1 row above the header.",
        "Skipped 1 row with no ticket (empty, or the header again).",
        "Took the last cells as empty in 1 row with fewer cells than the header: 2.",
    )


def test_row_with_too_many_cells_has_blank_text_and_label(read):
    tickets = read("text,label\nslow, and buggy,technical\n")
    assert list_triples(tickets) == [("1", "", "")]
    assert tickets.rows == (("slow", " and buggy,technical"),)
    assert tickets.ragged == {0}


def test_single_column_keeps_its_commas(read):
    assert read("text\nhi, all\nquestion\n", need_labels=False).texts == ("hi, all", "question")


@pytest.mark.parametrize("last", ['a 5"', 'it said "no"'])
def test_stray_quotes_between_tabs_merge_no_rows(read, last):
    assert read(f'text\tlabel\n"hi\ta\nmiddle\tb\n{last}\tc\n').texts == ('"hi', "middle", last)


def test_json_values_stay_as_written(read):
    tickets = read('{"text": null, "label": 1.10}\n{"label": ["a"], "text": "\\ud83d", "x": true}')
    assert tickets.rows == (("", "1.10", ""), ("?", "a", "true"))


def test_workbook_cells_read_as_shown(read):
    row = ["#N/A", 10, 0.1 + 0.2, True, datetime(2025, 1, 31, 9, 30)]
    tickets = read(build_workbook(data=[["text", "label", "a", "b", "c"], row]))
    assert tickets.rows == (("#N/A", "10", "0.3", "TRUE", "2025-01-31 09:30:00"),)


def test_other_sheets_are_named_and_can_be_chosen(read):
    book = build_workbook(May=[HEADER, CLEAN[0]], June=[HEADER, CLEAN[1]])
    assert "and not June" in read(book).notes[0]
    assert list_triples(read(book, sheet="june")) == CLEAN[1:]


def test_given_columns_override_usual_names(read):
    tickets = read("text,Notes,label,Team\na,b,c,d\n", text_column="notes", label_column="TEAM")
    assert list_triples(tickets) == [("1", "b", "d")]
    assert next(tickets.records()) == ("other_text", "text", "other_label", "label")


@pytest.mark.parametrize(
    ("form", "expected"),
    [("commas", True), ("empty rows", True), ("tabs", False), ("other names", False)],
)
def test_ports_format_is_recognised(read, form, expected):
    assert read(FORMS[form]).in_ports_format == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (" \n", {}, "export is empty"),
        (
            "words,label\na,b",
            {},
            "no text column. The columns are: words, label.*text.column.*words",
        ),
        ("text,queue,category\na,b,c", {}, "could be the label: queue, category"),
        ("text,label,label\na,b,c", {}, r"could be the label: label, label \(2\)"),
        ("text,label\na,b", {"id_column": "ref"}, 'no column "ref"'),
        ("text,label\na,b", {"encoding": "klingon"}, 'no text encoding called "klingon"'),
        ('text,label\n"a\nb",c\n"open,d\ne,f', {}, "quoting is broken.*line 4"),
        ('{"text": "a", "label": "b"}\n{"text": ', {}, "Line 2 of export is not valid JSON"),
        ('{"text": "a", "label": "b"}\n3', {}, "Line 2 of export is not a JSON object"),
        (FORMS["workbook"][:900], {}, "Cannot open export as a workbook"),
        (FORMS["workbook"], {"sheet": "May"}, 'no sheet "May"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_error_names_its_cause(read, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, **options)


def test_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read .*absent\.csv"):
        read_tickets(tmp_path / "absent.csv")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[FORMS["tabs"].encode()], daemon=True).start()
    assert list_triples(read_tickets(pipe)) == CLEAN


CELLS = st.text(',;\t"\r\n \x00\\aé😀=', max_size=6)


@pytest.fixture(scope="module")
def temporary_path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "export.csv"


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=5), st.sampled_from(",;\t"))
def test_whatever_csv_writes_is_read_back(temporary_path, rows, separator):
    temporary_path.write_bytes(format_rows([HEADER, *rows], delimiter=separator).encode())
    assert list(read_tickets(temporary_path).rows) == [row for row in rows if any(map(trim, row))]


@settings(max_examples=200)
@given(st.lists(st.sampled_from([*',;\t"\r\n {}[]:\x00é', "text", "label", "text,label\n"])))
def test_any_file_gives_whole_rows_or_a_message(temporary_path, pieces):
    temporary_path.write_bytes("".join(pieces).encode())
    try:
        tickets = read_tickets(temporary_path)
    except UserError:
        return
    assert {len(row) for row in tickets.rows} <= {len(tickets.header)}
    assert len(tickets.texts) == len(tickets.labels) == len(tickets.ids) == len(tickets)


@pytest.mark.parametrize(
    "template", ["```csv\n{}```\n", "```\n{}```", "Here it is:\n\n```csv\n{}```\n\nAny more?\n"]
)
def test_markdown_fence_adds_no_ticket(read, template):
    rows = [*CLEAN, ("3", "It prints\n```\nerror\n```\nand stops", "technical")]
    assert list_triples(read(template.format(format_rows([HEADER, *rows])))) == rows


def test_escaped_label_is_restored_without_manifest(read):
    tickets = read("text,label\na,'@billing\nb,'tis\nc,-1\n")
    assert tickets.labels == ("@billing", "'tis", "-1")


@pytest.mark.parametrize("name", ["Email Text", "Description du problème", "Description (HTML)"])
def test_body_with_longer_name_is_read(read, name):
    assert read(f"Subject,{name},Queue\nRefund,Paid twice,a\n").texts == ("Refund\nPaid twice",)


def test_single_jira_comment_column_is_not_the_body(read):
    tickets = read("Summary,Issue key,Issue Type,Comment\nRefund,S-1,Bug,Sent on to billing\n")
    assert tickets.texts == ("Refund",)
    assert any('"Comment" has more text' in note for note in tickets.notes)


COPYRIGHT = "Copyright (c) 2000-2026 salesforce.com, inc. All rights reserved."
NOTICE = "Confidential Information - Do Not Distribute"
FOOTERS = {
    "salesforce classic": [
        *(["Open cases"], [COPYRIGHT], [NOTICE]),
        *(["Generated By:  Ana Silva  1/31/2026 2:03 PM"], ["Example"]),
    ],
    "salesforce in german": [["Offene Fälle"], [COPYRIGHT], ["Vertraulich"], ["Erstellt von: Ana"]],
    "salesforce lightning": [["Total", "Count", "2"], [], [NOTICE], [COPYRIGHT]],
    "jira": [["Generated at Sat Jan 31 14:03:00 UTC 2026 by Ana Silva using Jira 9.12."]],
    "database client": [["(2 rows affected)"]],
    "total": [["Grand Totals (2 records)"], ["Exported on 2026-01-31 14:03"]],
}


@pytest.mark.parametrize("footer", FOOTERS)
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 2, 0)], ids=["id first", "text first"])
@pytest.mark.parametrize("form", ["csv", "padded csv", "workbook"])
def test_report_footer_adds_no_ticket(read, footer, order, form):
    rows = [[row[index] for index in order] for row in (HEADER, *CLEAN)] + [[], *FOOTERS[footer]]
    if form == "padded csv":
        rows = [row + [""] * (3 - len(row)) for row in rows]
    tickets = read(build_workbook(data=rows) if form == "workbook" else format_rows(rows))
    assert list_triples(tickets) == CLEAN
    assert any("report footer" in note for note in tickets.notes)
    assert not tickets.in_ports_format


def test_phrase_in_the_id_column_is_a_footer_and_an_id_is_not(read):
    rows = [HEADER, *CLEAN, ["3"], [], ["Prepared for the board"]]
    assert read(format_rows(rows)).ids == ("1", "2", "3")


@pytest.mark.parametrize(
    "text",
    [
        "Exported on 3 May but the file is empty",
        "Exported PDF",
        "EXPORTED REPORT IS EMPTY",
        "Total is wrong",
        "Copyright claim",
        "hi",
    ],
)
@pytest.mark.parametrize("footer", [[], FOOTERS["salesforce classic"], [["Total: 2"]]])
def test_last_ticket_without_a_label_is_kept(read, text, footer):
    assert read(format_rows([("text", "label"), ("a", "b"), [text], *footer])).texts == ("a", text)
