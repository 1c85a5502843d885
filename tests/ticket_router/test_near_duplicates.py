import random
from itertools import combinations, product
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ticket_router.errors import UserError
from ticket_router.near_duplicates import (
    boilerplate,
    cluster,
    components,
    groups,
    letters,
    overlap,
    search,
    similarity,
)
from ticket_router.reading import read_tickets

TEXTS = read_tickets(Path(__file__).parents[2] / "lessons/data/tickets.csv").texts
DIFFERENT = [TEXTS[row] for row in dict(map(reversed, enumerate(cluster(TEXTS)))).values()]
DIFFERENT = [text for text in DIFFERENT if text.strip()]
FOOTER = (
    "\n--\nThis message and its attachments are confidential. If it reached you by mistake, "
    "please tell the sender and delete it. Example Ltd is registered in England, number 01234567. "
    "Think of the environment before printing. We may monitor replies for training purposes."
)
ADVERTISEMENT = (
    "\nExample Ltd makes tools for small teams. Visit our help centre for guides and videos, and "
    "follow us for news of each release, of events near you and of offers for existing customers."
)
ORDER = "Order {} has still not arrived, although I paid for express delivery last week. "
ORDER += "Please tell me where it is."


def list_grams(text):
    key = letters(text)
    return {key[start : start + size] for size in (3, 4, 5) for start in range(len(key) - size + 1)}


def compute_exact_jaccard(first, second):
    return len(first & second) / max(len(first | second), 1)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("Can't log in!", "  cant LOGIN", True),
        ("café", "cafe\u0301", True),
        ("ok", "OK.", True),
        ("café", "cafe", False),
        ("ok 👍", "ok 👎", False),
        ("कल", "किल", False),
        ("???", "!!!", False),
        (" ", " ", False),
    ],
)
def test_normalization_decides_which_texts_are_equal(first, second, same):
    assert (cluster([first, second]).tolist() == [0, 0]) == same


@given(st.text("abc é😀.", max_size=30), st.text("abc é😀.", max_size=30))
def test_similarity_is_the_jaccard_of_the_grams(first, second):
    expected = (
        1
        if letters(first) == letters(second)
        else compute_exact_jaccard(list_grams(first), list_grams(second))
    )
    assert similarity(first, second) == pytest.approx(expected)


@pytest.mark.parametrize("threshold", [0.6, 0.8, 0.9])
def test_search_matches_exhaustive_comparison(threshold):
    generator = random.Random(0)
    texts = []
    for text in DIFFERENT[:100]:
        index = generator.randrange(len(text))
        texts += [
            text,
            text[:index] + "x" + text[index + 1 :],
            text[: -generator.randint(2, 9)] + "s",
        ]
    sets = list(map(list_grams, texts))
    pairs = [
        (a, b)
        for a, b in combinations(range(300), 2)
        if compute_exact_jaccard(sets[a], sets[b]) >= threshold
    ]
    clusters = cluster(texts, threshold)
    assert len(pairs) > 20
    assert sum(clusters[a] == clusters[b] for a, b in pairs) >= 0.98 * len(pairs)
    assert {row for rows in groups(clusters) for row in rows} <= {r for p in pairs for r in p}


@settings(max_examples=20)
@given(st.permutations(range(60)))
def test_clusters_are_independent_of_row_order(order):
    shuffled = groups(cluster([TEXTS[row] for row in order]))
    actual = sorted(sorted(order[index] for index in rows) for rows in shuffled)
    assert actual == sorted(groups(cluster(TEXTS[:60])))


@pytest.mark.parametrize(
    "add_footer",
    [
        lambda row, text: text + FOOTER,
        lambda row, text: FOOTER + text,
        lambda row, text: text + FOOTER * (row % 3 == 0),
        lambda row, text: f"{text}{FOOTER} Reference {row * 7919}",
        lambda row, text: text + (FOOTER, FOOTER[::-1])[row % 2],
    ],
    ids=["footer", "header", "on some rows", "with a number", "two footers"],
)
def test_footer_does_not_change_clusters(add_footer):
    rows = [text for text in TEXTS[:300] if text.strip()]
    assert groups(cluster([add_footer(*pair) for pair in enumerate(rows)])) == groups(cluster(rows))


def test_resent_ticket_is_not_classified_as_footer():
    long = " ".join(DIFFERENT[:6])
    endings = ["Any news on this?", "Still waiting here", "Please get back to me", "Second attempt"]
    endings += ["Is anybody there?", "Kindly look into it", ""]
    texts = [f"{long} {ending}" for ending in endings] + DIFFERENT[6:600]
    assert groups(cluster(texts)) == [list(range(7))]


def test_many_order_numbers_are_one_cluster_with_linear_checks(monkeypatch):
    checks = []
    jaccard = search.compute_jaccard
    monkeypatch.setattr(
        search, "compute_jaccard", lambda a, b: checks.append(len(a)) or jaccard(a, b)
    )
    orders = [ORDER.format(number) for number in range(100_000, 110_000)]
    assert groups(cluster(orders + DIFFERENT[:50])) == [list(range(10_000))]
    assert sum(checks) < 5 * len(orders)


def test_search_is_reused_only_for_the_same_arguments_within_the_block():
    texts = TEXTS[:60]
    expected = cluster(texts[::-1]).tolist()
    with patch.object(components, "link_similar", wraps=search.link_similar) as link_similar:
        with components.cache_components():
            cluster(texts)
            assert cluster(texts[::-1]).tolist() == expected
            assert link_similar.call_count == 1
            cluster(texts, 0.6)
            cluster(texts[:30], 0.6)
        cluster(texts[:30], 0.6)
    assert link_similar.call_count == 4


def test_overlap_gives_indexes_in_the_first_list():
    assert overlap(["", "new", "My card is lost."], ["", "my card is lost"]) == [2]


def test_no_texts_give_no_clusters():
    assert groups(cluster([])) == []


def test_threshold_out_of_range_is_refused():
    with pytest.raises(UserError, match=r"from 0\.5 to 1"):
        cluster(["a"], 80)


LETTER = (
    "Please erase all personal data that you hold about me, and confirm in writing once this is "
    "done. I expect your answer within one month of this request, as the law requires."
)
NAMES = [
    f"{first} {last}"
    for first in ("Joaquin", "Margarethe", "Oluwaseun", "Priyanka", "Bartholomew", "Anneliese")
    for last in ("Romano", "Volkov", "Mbeki", "Haddad", "Lindqvist", "Castellanos", "Nakamura")
]


@pytest.mark.parametrize(
    "fill_in",
    [
        lambda row, name: f"{LETTER} Yours faithfully, {name}",
        lambda row, name: f"{LETTER} Yours faithfully, {name.lower()}",
        lambda row, name: f"{LETTER} Yours faithfully, {name.upper()}",
        lambda row, name: f"My name is {name}. {LETTER}",
        lambda row, name: (
            f"{LETTER}\n{name}\n{row} {NAMES[-row]} Street\n{name.replace(' ', '.')}@example.com"
        ),
    ],
    ids=["signature", "lower case", "upper case", "name first", "address"],
)
@pytest.mark.parametrize("footer", ["", FOOTER], ids=["no footer", "footer"])
def test_copies_of_a_form_letter_are_one_cluster(fill_in, footer):
    copies = [fill_in(row, name) for row, name in enumerate(NAMES)]
    texts = [text + footer for text in copies + DIFFERENT[:100]]
    assert groups(cluster(texts)) == [list(range(len(copies)))]


@pytest.mark.parametrize("change_case", [str, str.upper, str.title])
@pytest.mark.parametrize("other_count", [0, 100])
@pytest.mark.parametrize("footer", [FOOTER, ADVERTISEMENT], ids=["disclaimer", "advertisement"])
@pytest.mark.parametrize("value", ["", " 4{}7", "\n{} High Street"], ids=["", "id", "address"])
def test_footer_does_not_join_short_messages(change_case, other_count, footer, value):
    subjects = ["Printer", "Invoice", "Password", "Dashboard", "Calendar", "Export", "Upload"]
    problems = ["keeps failing", "is missing", "looks wrong", "was rejected"]
    messages = [change_case(f"{subject} {problem}") for subject in subjects for problem in problems]
    texts = [text + value.format(row * 37) + footer for row, text in enumerate(messages)]
    assert groups(cluster(texts + DIFFERENT[:other_count])) == []


CHINESE_LETTER = (
    "根据有关法律规定，我要求贵公司删除所持有的关于我的全部个人信息，并在完成之后书面通知我。"
    "请在收到本函之日起十五个工作日内答复，否则我将向有关部门投诉。"
)
CHINESE_FOOTER = (
    "本邮件及其附件含有保密信息，仅限于发送给上面地址中列出的个人或群组。禁止任何其他人以任何形式使用，"
    "如果您错收了本邮件，请您立即通知我们并删除本邮件。"
)
CHINESE_SIGNATURE = (
    "我通常在工作日上午查看邮件，如有急事，请直接拨打我的办公室电话，或者联系我的助理，"
    "谢谢您的理解与支持，祝您工作顺利，生活愉快。"
)
IMPERSONAL_LETTER = LETTER.replace("about me", "on this person").replace("I expect", "Send")


def generate_chinese(seed, length):
    return "".join(map(chr, random.Random(seed).sample(range(0x7000, 0x7800), length)))


@pytest.mark.parametrize(
    "fill_in",
    [
        lambda row, name: f"{name}\n{row} {NAMES[-row]} Street\n\n{LETTER}",
        lambda row, name: f"Name: {name.lower()}\nAddress: {NAMES[-row]}\n{IMPERSONAL_LETTER}",
        lambda row, name: f"{CHINESE_LETTER}\n{generate_chinese(row, 24)}",
        lambda row, name: f"我叫{generate_chinese(row, 24)}。{CHINESE_LETTER}",
    ],
    ids=["letterhead", "labelled fields", "chinese signature", "chinese introduction"],
)
def test_form_letter_with_ambiguous_values_is_one_cluster(fill_in):
    copies = [fill_in(row, name) for row, name in enumerate(NAMES)]
    assert groups(cluster(copies + DIFFERENT[:100])) == [list(range(len(copies)))]


@pytest.mark.parametrize(
    "footer",
    [
        CHINESE_FOOTER,
        f"我已阅读并同意以下条款，{CHINESE_LETTER}",
        CHINESE_SIGNATURE,
        CHINESE_SIGNATURE.replace("我", "经理"),
    ],
    ids=["notice", "consent", "signature", "impersonal signature"],
)
def test_footer_does_not_join_chinese_messages(footer):
    assert groups(cluster([f"{generate_chinese(row, 20)}。{footer}" for row in range(40)])) == []


STREETS = ["Quarry Street", "Mill Lane", "Ashdown Street", "Park Road", "Kestrel Street"]
TOWNS = ["Leeds", "Reading", "New Malden", "Aberdeen", "Port Talbot", "Swindon", "Truro"]


def format_letterhead(row, name):
    return f"{name}\n{row * 7 + 1} {STREETS[row % 5]}\n{TOWNS[row % 7]} LS{row} {row % 9}QT"


@pytest.mark.parametrize(
    "format_top",
    [
        lambda row, name: f"{name} {NAMES[-row]}",
        lambda row, name: f"{name}\n{name.replace(' ', '.')}@example.com\nAC-{row * 7919}",
        format_letterhead,
        lambda row, name: format_letterhead(row, name).replace("\n", ", "),
        lambda row, name: format_letterhead(row, name).upper(),
        lambda row, name: (str, str, str, str.lower)[row % 4](format_letterhead(row, name)),
        lambda row, name: format_letterhead(row, name).lower() + "\nDear Sir or Madam,",
        lambda row, name: format_letterhead(row, name).lower(),
        lambda row, name: f"{name} {NAMES[-row]}".lower(),
        lambda row, name: f"{name}\n{name.replace(' ', '.')}@example.com".lower(),
    ],
    ids=[
        *("names", "email", "address", "one line", "upper case", "some lower case", "salutation"),
        *("lower-case address", "lower-case names", "lower-case email"),
    ],
)
@pytest.mark.parametrize(
    "letter", [IMPERSONAL_LETTER, f"{LETTER} Reply in ten working days."], ids=["third", "first"]
)
@pytest.mark.parametrize("footer", ["", FOOTER], ids=["no footer", "footer"])
def test_form_letter_with_unlabelled_values_at_top_is_one_cluster(format_top, letter, footer):
    copies = [f"{format_top(row, name)}\n\n{letter}" for row, name in enumerate(NAMES)]
    texts = [text + footer for text in copies + DIFFERENT[:100]]
    assert groups(cluster(texts)) == [list(range(len(copies)))]


def test_impersonal_chinese_form_letter_with_letterhead_is_one_cluster():
    letter = CHINESE_LETTER.replace("我", "该用户")
    copies = [
        f"{generate_chinese(row, 3)}\n{generate_chinese(-row - 1, 20)}路{row + 1}号\n{letter}"
        for row in range(40)
    ]
    assert groups(cluster(copies + DIFFERENT[:100])) == [list(range(40))]


def test_contact_form_does_not_join_short_messages():
    subjects = ["printer", "invoice", "password", "dashboard", "calendar", "export", "upload"]
    problems = ["fails", "vanished", "freezes", "rejected", "crashes", "expired"]
    texts = [
        f"Sent through the contact form by {name} {name.replace(' ', '.')}@example.com "
        f"{row * 7919} {NAMES[-row]}\n{subject} {problem}{FOOTER}"
        for row, (name, (subject, problem)) in enumerate(
            zip(NAMES, product(subjects, problems), strict=True)
        )
    ]
    assert max(map(len, groups(cluster(texts))), default=1) <= 2


@pytest.mark.parametrize("change_case", [str, str.lower])
@pytest.mark.parametrize("layout", ["{values}\n{letter}", "{letter}\n{values}"])
def test_file_of_only_one_form_letter_is_one_cluster(change_case, layout):
    copies = [
        layout.format(values=change_case(format_letterhead(row, name)), letter=IMPERSONAL_LETTER)
        for row, name in enumerate(NAMES)
    ]
    assert groups(cluster(copies)) == [list(range(len(copies)))]


SHORT_MESSAGES = [
    f"{subject} {problem}"
    for subject in ("card", "app", "pin", "wifi", "order", "login")
    for problem in ("lost", "down", "stuck", "slow", "error")
]
SIGNATURE = (
    "\n\nI check this inbox twice a day, so if something is pressing ring my mobile and I will "
    "pick up when I can."
)
SCAN_NOTICE = (
    " This email has been scanned for viruses by the mail gateway. No threats were detected in the "
    "body or any attachment."
)
LAYOUTS = {
    "disclaimer": "{}" + FOOTER,
    "advertisement": "{}" + ADVERTISEMENT,
    "first-person signature": "{}" + SIGNATURE,
    "same line": "{}" + SCAN_NOTICE,
    "header": SCAN_NOTICE + "\n{}",
    "opens with please": "{}\nPlease contact the help desk on weekdays between nine and five."
    + SCAN_NOTICE,
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("change_case", [str, str.title])
@pytest.mark.parametrize("other_count", [0, 100])
def test_footer_does_not_join_messages_under_the_minimum_length(layout, change_case, other_count):
    texts = [layout.format(change_case(message)) for message in SHORT_MESSAGES]
    assert groups(cluster(texts + list(map(change_case, DIFFERENT[:other_count])))) == []


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_footer_does_not_change_clusters_of_title_case_words_and_a_number(layout):
    messages = [
        f"{' '.join(text.split()[:3]).title()} {row}" for row, text in enumerate(DIFFERENT[:200])
    ]
    clusters = groups(cluster(list(map(layout.format, messages))))
    assert max(map(len, clusters), default=1) <= 3


@pytest.mark.parametrize("footer", [FOOTER, ADVERTISEMENT, SCAN_NOTICE])
def test_footer_does_not_join_a_few_short_messages(footer):
    texts = [message + footer for message in SHORT_MESSAGES[::5]]
    assert groups(cluster(texts + DIFFERENT[:400])) == []


def test_footer_does_not_join_short_chinese_messages():
    texts = [f"{generate_chinese(row, 5)}。{CHINESE_FOOTER}" for row in range(40)]
    assert groups(cluster(texts + DIFFERENT[:100])) == []


def test_passage_excludes_an_ending_that_most_messages_share():
    footer = letters(FOOTER)
    keys = [generate_chinese(row, 9) + "s" * (row < 7) + footer for row in range(11)]
    assert "".join(boilerplate._find_shared_passage(keys)[0]) == footer


def test_footer_does_not_join_lower_case_subjects_above_an_address():
    texts = [
        f"{message}\n{format_letterhead(row, '').lower()}{ADVERTISEMENT}"
        for row, message in enumerate(SHORT_MESSAGES)
    ]
    assert groups(cluster(texts + DIFFERENT[:100])) == []


def test_template_with_a_word_in_mid_sentence_is_one_cluster():
    template = "The parcel came on Monday, crushed and soaked through. The courier left it outside "
    template += "in the rain all day, and the box was open. We would like to return the {}"
    items = "laptop phone printer screen keyboard battery computer device disk key card file"
    copies = list(map(template.format, items.split()))
    assert groups(cluster(copies + DIFFERENT[:100])) == [list(range(len(copies)))]


def test_ticket_with_many_greetings_is_one_cluster():
    greetings = ["Hi.", "Hello!", "Hey.", "Fwd.", "Bump.", "Hi all."]
    endings = ["Thanks", "Cheers", "Help", "Urgent", "Thx"]
    body = " ".join(DIFFERENT[:6])
    copies = [f"{greeting}\n{body}\n{ending}" for greeting, ending in product(greetings, endings)]
    assert groups(cluster(copies + DIFFERENT[6:100])) == [list(range(len(copies)))]


@settings(max_examples=100)
@given(st.integers(0, 2**32), st.lists(st.integers(20, 55), min_size=1, max_size=3))
def test_early_exit_keeps_every_shared_passage(seed, lengths):
    generator = random.Random(seed)
    runs = [generate_chinese(generator.random(), length) for length in lengths]
    keys = [
        "".join(generate_chinese(generator.random(), generator.randint(1, 9)) + run for run in runs)
        for _ in range(5)
    ]
    with patch.object(boilerplate, "_may_share_passage", return_value=True):
        expected = boilerplate._find_shared_passage(keys)
    assert boilerplate._find_shared_passage(keys) == expected
