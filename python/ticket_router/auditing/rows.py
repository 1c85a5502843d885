"""Run the reference program's row checks without its copy of every text."""

import secrets
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import ticket_audit
from ticket_router.model.arrays import Array
from ticket_router.reading import Tickets


def check_rows(tickets: Tickets, allowed_labels: Sequence[str]) -> ticket_audit.Report:
    """Return what `ticket_audit.audit` reports for `tickets` and `allowed_labels`.

    The reference retains each distinct text, but only to find duplicates and their conflicting
    labels. So the texts that occur once are replaced with one placeholder for each label, which
    causes no conflict, and the duplicates that this adds are subtracted.
    """
    is_unique = _mark_unique_texts(tickets)
    labels = np.array(tickets.labels, dtype=object)[is_unique]
    placeholders = {label: secrets.token_hex() for label in set(labels)}
    texts = np.array(tickets.texts, dtype=object)
    texts[is_unique] = np.fromiter(map(placeholders.get, labels), dtype=object)
    report = ticket_audit.audit(replace(tickets, texts=tuple(texts)).records(), allowed_labels)
    report.duplicate_texts -= len(labels) - len(placeholders)
    return report


def _mark_unique_texts(tickets: Tickets) -> Array:
    """Mark the well-formed rows whose key is not blank and has a hash that no other key has."""
    hashes = np.fromiter(map(hash, map(ticket_audit.text_key, tickets.texts)), dtype=np.int64)
    ordered = np.sort(np.append(hashes, hash("")))
    is_repeated = np.isin(hashes, ordered[1:][ordered[1:] == ordered[:-1]])
    widths = np.fromiter(map(len, tickets.as_saved), dtype=np.int64)
    is_unique: Array = ~is_repeated & (widths == len(tickets.header))
    return is_unique
