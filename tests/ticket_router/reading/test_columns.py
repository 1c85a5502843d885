"""Header detection, column selection and recorded columns."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from help_desk_exports import EXPORTS, TICKETS
from ticket_audit import audit
from ticket_router.errors import ColumnError, MissingHeaderError
from ticket_router.reading import VERSION_1_COLUMNS, ColumnNames, ReadOptions, read_tickets

CASES = Path(__file__).with_name("exports")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("columns") / "export"

    def read_content(content, preferred=None, need_labels=True, **options):
        path.write_bytes(content.encode())
        return read_tickets(
            path, ReadOptions(**options), need_labels=need_labels, preferred=preferred
        )

    return read_content


@pytest.mark.parametrize("name", EXPORTS)
def test_help_desk_export_is_read_without_options(read, name):
    tickets = read(EXPORTS[name])
    assert list(tickets.texts) == [ticket.text for ticket in TICKETS]
    assert list(tickets.labels) == [ticket.label for ticket in TICKETS]
    assert tickets.columns.id is not None


@pytest.mark.parametrize(
    ("name", "row_count", "text", "label"),
    [
        ("header-in-data.csv", 5, ("description",), "kind"),
        ("subject-body.csv", 3, ("subject", "body"), "label"),
        ("jira.csv", 8, ("Summary", "Description"), "Issue Type"),
        ("servicenow.csv", 8, ("short_description",), "assignment_group"),
        ("complaints.csv", 2, ("Consumer complaint narrative",), "Product"),
        ("portuguese.csv", 2, ("Título", "Descrição"), "Categoria"),
        ("sep-pipe.csv", 2, ("text",), "label"),
        ("wrapped.json", 2, ("text",), "label"),
        ("nested-labels.json", 4, ("title", "body"), "labels"),
        ("unnamed-index.csv", 3, ("Issue",), "Product"),
    ],
)
def test_every_row_is_valid_in_the_ports_format(name, row_count, text, label):
    tickets = read_tickets(CASES / name)
    assert (tickets.column_names.text, tickets.column_names.label) == (text, label)
    report = audit(tickets.records(), sorted(set(tickets.labels)))
    assert (sum(report.label_counts.values()), report.issues, report.duplicate_texts) == (
        row_count,
        [],
        0,
    )


WORDS = st.sampled_from(["question", "team", "message", "type", "description", "free", "tag"])


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=8), st.sampled_from(["", "id"]))
def test_data_row_is_never_taken_for_the_header(read, values, first_name):
    rows = "".join(f"{index},slow,{left},{right}\n" for index, (left, right) in enumerate(values))
    tickets = read(f"{first_name},details,a,b\n{rows}", need_labels=False)
    assert tickets.texts == ("slow",) * len(values)


@pytest.mark.parametrize(
    "content",
    [
        "ham\tSee you at six, or seven\nspam\tWin now\nham\tBring it\n",
        '1,"I am ana@example.com, card 4111 1111 1111 1111",billing\n2,cannot log in,account\n',
        "How can Ana Silva get a refund,question,team\nIt crashes,problem,free\n",
        "refund please,question\nlogin broken,problem\nwhich plan,question\n",
        "Ana Silva was charged twice,message,billing\nCannot log in,message,account\n",
        "Ana Silva was charged twice\nCannot log in\n",
    ],
)
def test_missing_header_is_reported_without_quoting_a_cell(read, content):
    with pytest.raises(MissingHeaderError, match=r"has no header.*no.header") as caught:
        read(content)
    assert not any(word in str(caught.value).lower() for word in ("ana", "4111", "six", "refund"))


def test_file_without_header_is_read_by_column_number():
    options = ReadOptions("2", "1", no_header=True)
    tickets = read_tickets(CASES / "no-header.tsv", options)
    assert tickets.labels == ("ham", "spam", "ham", "ham")
    assert tickets.texts[2] == 'She wrote back,"late" again'
    assert tickets.column_names == ColumnNames(("column 2",), "column 1")


def test_plain_lines_are_one_ticket_each(read):
    lines = ("Hi, I was charged twice", '"Sync" fails', "Cannot log in", "a, b, c")
    assert read("\n".join(lines), need_labels=False, no_header=True).texts == lines


def test_survey_question_can_be_named_as_the_text(read):
    content = "Timestamp,What can we help you with?,Team\n2025-01-31,It crashes,a\n"
    content += "2025-02-01,Too slow,b\n"
    with pytest.raises(ColumnError, match=r"no text column.*What can we help"):
        read(content)
    assert read(content, text_column="What can we help you with?").texts[0] == "It crashes"


def test_unknown_header_is_kept_above_a_row_of_usual_names(read):
    with pytest.raises(ColumnError, match="The columns are: notes, area"):
        read("notes,area\nmessage,team\ncharged twice,billing\n")


@pytest.mark.parametrize(
    "content",
    [
        '{"question": "Where is it", "comments": [{"id": 1, "body": "Hello"}]}',
        '{"text": "Where is it", "items": [{"id": 1, "description": "Shoes"}]}',
        '{"message": "OK", "data": [{"text": "Where is it"}]}',
        '{"count": 1, "requests": [{"question": "Where is it"}]}',
        '{"ticket": {"subject": "Where is it", "custom_fields": [{"id": 1}]}}',
    ],
)
def test_json_wrapper_is_told_from_a_ticket_that_holds_a_list(read, content):
    assert read(content, need_labels=False).texts == ("Where is it",)


def test_long_column_names_are_not_taken_for_a_ticket(read):
    content = "Date sent to company,Notes\n2025-01-31 09:30,It crashes\n2025-02-01 10:00,Too slow\n"
    with pytest.raises(ColumnError, match="no text column"):
        read(content)


def test_unnamed_column_is_listed_and_selectable(read):
    content = ",Area,Notes\n0,Portal,Save is greyed out\n1,Mail,Nothing arrives\n"
    with pytest.raises(ColumnError, match=r"column 1, Area, Notes.*text.column.*Notes"):
        read(content)
    assert read(content, text_column="Notes", label_column="2", id_column="column 1").ids == (
        "0",
        "1",
    )


@pytest.mark.parametrize("text_column", [("b", "a"), ["b", "a"], "b,a", "b, a"])
def test_several_text_columns_are_joined_in_order(read, text_column):
    assert read("a,b,label\nx,y,z\n,y,z\n", text_column=text_column).texts == ("y\nx", "y")


def test_repeated_comments_are_not_the_body(read):
    assert read("Summary,Comment,Comment,Type\nslow,fixed,thanks,Bug\n").texts == ("slow",)


def test_first_of_several_labels_is_taken_with_a_note(read):
    tickets = read("Summary,Labels,Labels\nslow,web,ui\ndown,api,\n")
    assert tickets.labels == ("web", "api")
    assert "Took the first label of 1 row with several." in tickets.notes


def test_unassigned_group_is_a_missing_label(read):
    assert read("Subject,Group\na,Sales\nb,-\nc,No Group\n").labels == ("Sales", "", "")
    assert read("text,label\na,+\nb,-\n").labels == ("+", "-")


@pytest.mark.parametrize(
    ("recorded", "header", "expected"),
    [
        (("subject",), "subject,description", ("subject",)),
        (("subject",), "Title,Body", ("Title",)),
        (("subject", "body"), "Summary,Description", ("Summary", "Description")),
        (("subject", "body"), "id,body", ("body",)),
        (("text",), "subject,body", ("subject", "body")),
        (("notes",), "id,text", ("text",)),
        (("notes",), "text,Notes", ("Notes",)),
        (("subject",), "id,description", None),
        (("notes",), "subject,body", None),
    ],
)
def test_recorded_text_columns_are_used_or_substituted_only_if_certain(
    read, recorded, header, expected
):
    arguments = (f"{header}\na,b\n", ColumnNames(recorded), False)
    if expected:
        assert read(*arguments).column_names.text == expected
    else:
        with pytest.raises(ColumnError, match=rf"read from {recorded[0]} before.*text.column"):
            read(*arguments)


def test_recorded_label_is_not_replaced_by_an_unrelated_column(read):
    recorded = ColumnNames(("text",), "team")
    assert read("text,category,team\na,high,x\n", recorded).labels == ("x",)
    assert read("text,label\na,x\n", recorded).labels == ("x",)
    assert not read("text,category\na,high\n", recorded, need_labels=False).has_labels
    with pytest.raises(ColumnError, match=r"read from team before.*label.column.*category"):
        read("text,category\na,high\n", recorded)


@pytest.mark.parametrize(
    ("header", "text", "label"),
    [
        ("subject,body,group,type", "body", "type"),
        ("Summary,Description,Issue Type,Labels", "Description", "Labels"),
        ("title,text,label,team", "text", "label"),
    ],
)
def test_version_1_columns_are_selected_as_before(read, header, text, label):
    assert read(f"{header}\na,b,c,d\n", VERSION_1_COLUMNS).column_names == ColumnNames(
        (text,), label
    )


def test_notes_mask_personal_ids(read):
    notes = read("id,text,label\nana@example.com,short\n").notes
    assert notes[0].endswith("<email>.")


@pytest.mark.parametrize(
    "content",
    [
        "help,question,team\nI was charged twice,problem,free\nCannot log in,question,pro\n",
        "help,question,team\nI was charged twice,problem,free\nCannot log in,bug,pro\n",
        "help,question,team\nrefund,question,free\n",
        "help,question,team\n无法登录我的账户了,problem,free\n",
        "feedback,question,team\nI was charged twice,question,free\n",
        "help,question,label\nI was charged twice,problem,label\n",
        "help,message,billing\nI was charged twice,message,account\n",
        "7,help,message,billing\n8,I was charged twice,email,account\n",
        "I was charged twice,text,billing\nCannot log in,email,account\n",
    ],
)
@pytest.mark.parametrize("need_labels", [True, False])
def test_first_ticket_made_of_usual_names_is_not_the_header(read, content, need_labels):
    with pytest.raises(MissingHeaderError, match=r"no header.*no.header"):
        read(content, need_labels=need_labels)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("answer,question,team\nOpen the settings page and look,Where is it,a\n", "Where is it"),
        ("answer,question,team\n请打开设置页面查看详细信息,在哪里,a\n", "在哪里"),
        ("Customer,Issue,Product\nAcme Holdings Ltd,Login,Portal\n", "Login"),
        ("Subject,Notes,Queue\nRefund,I was charged twice,a\n", "Refund"),
    ],
)
def test_header_above_short_texts_is_kept(read, content, expected):
    assert read(content).texts == (expected,)


def test_doubtful_header_is_confirmed_by_naming_a_column(read):
    content = "help,question,team\nI was charged twice,problem,free\n"
    assert read(content, text_column="question").texts == ("problem",)


@pytest.mark.parametrize("column", ["labels", "Tags", "Component/s"])
@pytest.mark.parametrize(
    "cell",
    ["bug, ui", "bug,ui", "bug; ui", "bug|ui", "bug\nui", "['bug', 'ui']", '[""bug"", ""ui""]'],
)
def test_list_of_labels_in_a_cell_is_read_as_in_json(read, column, cell):
    tickets = read(f'title,{column}\nslow,"{cell}"\ndown,good first issue\n')
    assert tickets.labels == ("bug", "good first issue")
    assert "Took the first label of 1 row with several." in tickets.notes


@pytest.mark.parametrize(
    ("content", "recorded", "expected"),
    [
        ('text,label\na,"bug, ui"\n', None, "bug, ui"),
        ('text,Product\na,"Loans, leases"\n', None, "Loans, leases"),
        ('text,labels\na,"size (S, M), ui"\n', None, "size (S, M)"),
        ('text,labels\na,"over 1,000"\n', None, "over 1,000"),
        ("text,labels\na,['open\n", None, "['open"),
        ('text,Components,Components\na,"Loans, leases",\n', None, "Loans, leases"),
        ('{"text": "a", "labels": ["Loans, leases"]}', None, "Loans, leases"),
        ('text,labels\na,"bug, ui"\n', VERSION_1_COLUMNS, "bug, ui"),
    ],
)
def test_separator_inside_one_label_is_kept(read, content, recorded, expected):
    assert read(content, recorded).labels == (expected,)
