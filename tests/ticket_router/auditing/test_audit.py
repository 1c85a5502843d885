import random
import re
from html import unescape
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ticket_audit
from ticket_router.auditing import AuditOptions, agreement, audit_tickets, text_report, wrong_labels
from ticket_router.auditing.columns import describe_column
from ticket_router.auditing.html import html_report
from ticket_router.auditing.labels import measure_balance
from ticket_router.auditing.leaks import detect_leak
from ticket_router.auditing.sections import build_sections
from ticket_router.errors import UserError
from ticket_router.reading import ReadOptions, read_tickets
from triage_common.csv_output import format_csv

FILES = Path(__file__).with_name("files")


@pytest.fixture(scope="module")
def create_tickets(tmp_path_factory):
    path = tmp_path_factory.mktemp("audit") / "tickets.csv"

    def create_tickets(header, *rows, **read_options):
        path.write_bytes(format_csv(header.split(","), rows).encode())
        return read_tickets(path, ReadOptions(**read_options))

    return create_tickets


def render_reports(tickets):
    audit = audit_tickets(tickets)
    return unescape(html_report(audit, tickets)), "\n".join(text_report(audit)), repr(audit)


@settings(max_examples=40, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["1", "2", "T3", "4155550134"]),
            st.sampled_from(["", " ", "Refund", "refund ", "İ", "i", "ΟΔΟΣ", "οδοσ", "\0"]),
            st.sampled_from(["", "account", "billing", " billing", "Billing", "NA"]),
            st.just("surplus"),
        ).flatmap(lambda row: st.sampled_from([row[:3], row[:3], row[:1], row]))
    )
)
def test_first_lines_equal_reference_output(create_tickets, rows):
    tickets = create_tickets("id,text,label", *rows)
    labels = ticket_audit.DEFAULT_LABELS
    expected = ticket_audit.audit(ticket_audit.read_csv(str(tickets.source)), labels)
    audit = audit_tickets(tickets, AuditOptions(labels, quick=True))
    assert audit.lines == ticket_audit.report_lines(expected)
    assert sum(section.finding_count for section in build_sections(audit)) == sum(
        audit.findings.values()
    )


def test_unique_texts_give_the_reference_report(create_tickets):
    generator = random.Random(0)
    labels = ["a", "A", " a", "b", "unknown", ""]
    rows = [
        [str(generator.randrange(900)), f"Text {generator.randrange(600)}", label, "surplus"]
        for label in generator.choices(labels, k=500)
    ]
    rows = [row[: generator.choice([2, 3, 3, 3, 3, 4])] for row in rows]
    tickets = create_tickets("id,text,label", *rows)
    expected = ticket_audit.audit(ticket_audit.read_csv(str(tickets.source)), ["a", "A", "b"])
    assert audit_tickets(tickets, AuditOptions(["a", "A", "b"], quick=True)).report == expected


def test_null_like_words_are_distinct_labels(create_tickets):
    labels = ["10", "1e1", "NA", "None", "constructor", "null"]
    audit = audit_tickets(create_tickets("text,label", *([label, label] for label in labels)))
    assert audit.lines[1] == "valid_rows=6"
    assert audit.balance.one_row == labels


def test_skipped_check_is_not_reported_as_fine(create_tickets):
    lines = text_report(audit_tickets(create_tickets("text,label", "ab")))
    assert lines[-2].startswith("[not run] Labels were not checked against a list")
    assert lines[-1].startswith("[not run] Wrong labels and leaks were not checked")
    assert not any("Leaks" in line for line in lines)


@pytest.mark.parametrize(
    ("name", "finding", "expected_count"),
    [
        ("personal", "personal_data", 4),
        ("not-personal", "personal_data", 0),
        ("label-paths", "spelling_variants", 0),
        ("signed-labels", "spelling_variants", 0),
        ("float-labels", "spelling_variants", 2),
        ("number-with-na", "outliers", 1),
    ],
)
def test_finding_count_of_export(name, finding, expected_count):
    assert audit_tickets(FILES / f"{name}.csv").findings.get(finding, 0) == expected_count


@pytest.mark.parametrize(
    ("label", "rare_label", "is_lookalike"),
    [
        ("billing", "biling", True),
        ("billing", "billnig", True),
        ("billing", "billimg", True),
        ("billing", "billing.", True),
        ("billing", "ｂｉｌｌｉｎｇ", True),
        ("billing", "bil\u200bling", True),
        ("tech_support", "Tech Support", True),
        ("tier1", "tier-1", True),
        ("IT > Faults > Printing", "IT > Faults > Prnting", True),
        ("IT > Faults and errors > Mail", "IT > Faults and errors > VPN", False),
        ("activate_card", "deactivate_card", False),
        ("support level II", "support level III", False),
        ("escalation queue A", "escalation queue B", False),
        ("tier1", "tier2", False),
        ("C#", "C++", False),
        ("A", "A-", False),
        ("1.5", "15", False),
        ("score 1", "score -1", False),
        ("?", "!", False),
    ],
)
def test_lookalike_detection(label, rare_label, is_lookalike):
    lookalikes = measure_balance([label] * 10 + [rare_label]).lookalikes
    assert lookalikes == ({rare_label: label} if is_lookalike else {})


def test_rare_label_is_excluded_from_imbalance():
    balance = measure_balance(["a"] * 100 + ["b"] * 50 + ["c"], ["a", "b", "unused"])
    assert (balance.rare, balance.imbalance) == (["c", "unused"], 2)


@pytest.mark.parametrize(
    ("template", "last_cells", "expected_rows"),
    [
        ("{}", ["n/a", "NULL", "-", "99999"], [24]),
        ("{}", ["ask Sam", "99999"], [22]),
        ("{}", ["99999", "99999"], [21, 22]),
        ("{}", ["-1"], [21]),
        ("{}", ["150"], []),
        ("${}.50", ["$99,999.00"], [21]),
        ("{},50 €", ["99.999,00 €"], [21]),
        ("v{}", ["99999"], []),
    ],
)
def test_outlier_detection(template, last_cells, expected_rows):
    cells = [*map(template.format, range(1, 21)), *last_cells]
    assert describe_column("amount", cells).outliers == expected_rows


def test_agreement_counts_rows_with_both_labels():
    result = agreement([*"aabb", "a"], [*"Acbd", ""])
    # Observed agreement is 1/2 and chance agreement is 1/4.
    assert (result.rows, result.agreement, result.kappa) == (4, 0.5, pytest.approx(1 / 3))
    assert agreement("aa", "aa").kappa is None


def test_leak_is_detected_in_words_and_numbers_but_not_noise():
    generator = random.Random(0)
    labels = generator.choices("ab", weights=[9, 1], k=300)
    amounts = [f"{generator.random() + 5 * (label == 'b'):.3f}" for label in labels]
    assert detect_leak("note", [f"sent to team {label}" for label in labels], labels).accuracy == 1
    assert detect_leak("refund", amounts, labels)
    assert not detect_leak("channel", generator.choices(["chat", "email"], k=300), labels)
    assert not detect_leak("serial", list(map(str, range(300))), labels)
    assert not detect_leak("blank", [""] * 300, labels)


@pytest.mark.parametrize("max_row_count", [100, 1_000])
def test_wrong_labels_are_found_below_and_above_cross_validation_limit(monkeypatch, max_row_count):
    monkeypatch.setattr(wrong_labels, "MAX_CROSS_VALIDATION_ROWS", max_row_count)
    words = {"a": "refund invoice charge price vat", "b": "crash freeze error bug slow"}
    generator = random.Random(0)
    labels = list("ab" * 150)
    texts = [" ".join(generator.sample(words[label].split(), 4)) for label in labels]
    wrong_rows = range(0, 300, 50)
    for row in wrong_rows:
        labels[row] = "b"
    suspects = wrong_labels.find_wrong_labels(texts, labels, np.arange(300))
    assert sorted(suspect[:2] for suspect in suspects) == [(row, "a") for row in wrong_rows]
    monkeypatch.setattr(wrong_labels, "MIN_PARALLEL_ROWS", 0)
    assert wrong_labels.find_wrong_labels(texts, labels, np.arange(300), workers=2) == suspects


def test_overlap_distinguishes_exact_from_near_duplicates(create_tickets):
    other = create_tickets("text,label", ["my card is lost", "a"], ["top up failed", "a"])
    tickets = create_tickets("text,label", ["My card is lost", "a"], ["Top-up failed!", "a"], "xa")
    overlap = audit_tickets(tickets, AuditOptions(against=other)).deeper.overlap
    assert (overlap.exact, [ticket.row for ticket in overlap.tickets]) == (1, [1, 2])


def test_bare_numbers_are_personal_data_only_in_phone_and_card_columns(create_tickets):
    rows = [
        ["hi", "a", "4155550134", f"411111111111111{digit}", "5550101", "4111111111111111"]
        for digit in range(3)
    ]
    audit = audit_tickets(create_tickets("text,label,account,trace,Phone,paid with", *rows))
    assert {match.column for match in audit.deeper.personal_data} == {"Phone", "paid with"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (AuditOptions(labels=["a", "a"]), "repeated label: a"),
        (AuditOptions(second_label="reviewer"), 'no column "reviewer"'),
        (AuditOptions(second_label="label"), "already the label column"),
        (AuditOptions(second_label="x", quick=True), "skips the comparison"),
    ],
)
def test_invalid_option_raises_user_error(create_tickets, options, message):
    with pytest.raises(UserError, match=message):
        audit_tickets(create_tickets("text,label", "ab"), options)


def test_reports_escape_markup_and_control_characters(create_tickets):
    text = "<script>alert(1)</script> \x1b[2J"
    tickets = create_tickets("text,label", [text, "<b>$\\x$"], [text, "日本語"])
    audit = audit_tickets(tickets)
    page = html_report(audit, tickets)
    assert "\x1b" not in page + "".join(text_report(audit))
    assert "&lt;script&gt;alert(1)" in page
    assert not re.search("<script|<b>", page)
    assert set(re.findall(r'(?:src|href)="(#|\w*)', page)) == {"#", "data"}


def test_reports_mask_texts_ids_and_labels(create_tickets):
    row = ["ana@example.com", "?u=ana%40example.com, Ticket: 415-555-0134"]
    labels = ["bo@example.com", "Bo@example.com", "cy@example.com"]
    tickets = create_tickets("id,text,label", *([*row, label] for label in labels))
    for report in render_reports(tickets):
        assert not re.search(r"example\.com|555-0134", report)
    assert audit_tickets(tickets).balance.counts == {"<email> #1": 2, "<email> #2": 1}


@pytest.mark.parametrize(("id_column", "expected"), [("id", "4155550134"), ("phone", "<phone>")])
def test_numeric_id_is_masked_only_in_phone_column(create_tickets, id_column, expected):
    row = ["4155550134", "hello", "a"]
    audit = audit_tickets(create_tickets(f"{id_column},text,label", row, row, id_column=id_column))
    assert audit.report.issues == [f"row {expected} duplicate id"]
    assert audit.deeper.clusters[0].ids == [expected] * 2


def test_both_reports_explain_label_counts_and_show_invisible_characters(create_tickets):
    rows = [["one", "bug"], ["two", "bug"], ["three", "bug  "], ["", "bug\xa0"]]
    page, text, _ = render_reports(create_tickets("text,label", *rows))
    for report in (page, text):
        assert "counts 3 valid rows by exact spelling" in report
        assert "count 4 labelled rows" in report
        assert r'"bug  ", "bug\xa0"' in report
