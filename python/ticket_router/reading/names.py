"""The usual names of columns, and the form in which names are compared.

Each role has tiers of names. An earlier tier takes precedence over a later one.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from ticket_audit import trim

Tiers = tuple[frozenset[str], ...]


def _parse_tiers(*tiers: str) -> Tiers:
    return tuple(frozenset(tier.split()) for tier in tiers)


PORT_NAMES = {"text": ("text",), "label": ("label",), "id": ("ticket_id", "id")}
"""The names that the five ports accept."""

GENERIC_TEXT = _parse_tiers("text", "tickettext texto texte")
BODY = GENERIC_TEXT + _parse_tiers(
    "descriptiontext bodytext plainbody textbody",  # Freshdesk has these beside the HTML.
    "body ticketbody emailbody issuebody message messagebody messagetext customermessage "
    "mensaje cuerpo mensagem corpo corps nachricht",
    "description ticketdescription issuedescription casedescription incidentdescription "
    "problemdescription longdescription detaileddescription content utterance narrative "
    "consumercomplaintnarrative complaintnarrative complaintwhathappened complainttext "
    "descripcion contenido descricao conteudo contenu beschreibung inhalt",
    "emailtext mailtext mailbody emailcontent ticketcontent messagecontent ticketmessage "
    "firstmessage ticketdetails issuedetails requestdetails requestdescription reprosteps "
    "descripciondelproblema descripciondelticket descricaodoproblema descricaodochamado "
    "descriptionduprobleme descriptionduticket problembeschreibung fehlerbeschreibung",
    "descriptionhtml bodyhtml htmlbody",
)
SUBJECT = _parse_tiers(
    "subject ticketsubject emailsubject casesubject asunto assunto objet sujet betreff",
    "shortdescription descripcionbreve brevedescripcion descricaoresumida descricaobreve "
    "brevedescription descriptioncourte kurzbeschreibung",
    "title tickettitle issuetitle casetitle ticketname titulo titre titel",
    "summary issuesummary ticketsummary resumen resumo resume zusammenfassung",
)
FALLBACK_TEXT = _parse_tiers(
    "query question request complaint comment details sentence instruction inquiry "
    "pregunta consulta solicitud pergunta solicitacao demande frage anfrage",
    "issue problem document feedback review tweet sms comentario commentaire kommentar",
)
"""Taken only when there is no body. These words also occur as values, in data rows."""

LABEL = _parse_tiers(
    "label",
    "ticketlabel category ticketcategory issuecategory queue queuename intent class "
    "categoria cola fila categorie filedattente kategorie warteschlange",
    "topic team teamname department departamento equipo equipe departement abteilung topicgroup",
    "assignmentgroup assignedgroup group groupname ticketgroup supportgroup grupo groupe gruppe "
    "grupodeasignacion grupodeatribuicao grupodesignado groupedaffectation zuweisungsgruppe",
    "groupid",
    "issuetype worktype workitemtype tipodeincidencia tipodeitem tipodeproblema typedeticket "
    "vorgangstyp",
    "labels etiqueta etiquetas rotulo etiquette etiquettes",
    "type tickettype casetype requesttype tipo tipodeticket typ tickettyp tag target",
    "kind classification component components product producto produto produit produkt",
    "tags",
)
MULTI_VALUED_LABELS = _parse_tiers(
    "labels labelnames labelsname issuelabels etiquetas etiquettes components tags tagnames "
    "tickettags categories topics"
)[0]
"""Such a column lists several values in a cell, or, in Jira, is repeated once for each value."""

UNASSIGNED_VALUES = {"group": {"-", "No Group"}, "tickettype": {"-"}}
"""What Zendesk and Freshdesk write in these columns for a ticket that has no value."""

ID = _parse_tiers(
    "ticketid",
    "id",
    "ticketnumber ticketno ticket# caseid casenumber issuekey workitemkey complaintid "
    "clavedeincidencia chavedoitem cledeticket vorgangsschlussel ticketnummer",
)
FALLBACK_ID = _parse_tiers("number key numero nummer iid issueid sysid")
"""Taken only when every value is distinct."""

VERSION_1_TEXT = _parse_tiers(
    "text",
    "tickettext body ticketbody emailbody message messagebody messagetext customermessage",
    "description ticketdescription issuedescription content utterance",
    "query question request complaint comment details sentence",
    "subject ticketsubject summary title",
)
VERSION_1_LABEL = _parse_tiers(
    "label",
    "labels ticketlabel category ticketcategory queue intent class",
    "topic team department",
    "type tickettype issuetype tag target",
)
VERSION_1_ID = _parse_tiers(
    "ticketid", "id", "ticketnumber ticketno ticket# caseid casenumber issuekey"
)

CONTAINER_KEYS = ("fields", "ticket", "issue", "node", "properties", "attributes", "_source", "row")
"""JSON keys whose object holds the ticket's own fields."""

_MAX_NAME_LENGTH = 200
_PREFIX = re.compile(rf"^(?:(?:{'|'.join(CONTAINER_KEYS)})\.)+|^inc_|^custom field (?=\()")
_IGNORED = re.compile(r"[\s\ufeff\u200b\u0300-\u036f_.:*/()'\u2019-]")


def normalize_name(name: str) -> str:
    """Return a name without case, accents, spacing or export prefix: "Ticket ID" is "ticketid"."""
    folded = unicodedata.normalize("NFKD", trim(name[:_MAX_NAME_LENGTH])).casefold()
    return _IGNORED.sub("", _PREFIX.sub("", folded))


def is_in_tiers(key: str, tiers: Tiers) -> bool:
    """Return whether the normalized name `key` is in any of `tiers`."""
    return any(key in tier for tier in tiers)


def get_unique_names(header: Sequence[str]) -> list[str]:
    """Return a name for each column: "column 3" for a blank, and "Labels (2)" for a repeat."""
    counts: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = trim(cell) or f"column {number}"
        counts[name] += 1
        names.append(name if counts[name] == 1 else f"{name} ({counts[name]})")
    return names
