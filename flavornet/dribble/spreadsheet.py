"""Text in exported CSV. What a spreadsheet would run as a formula gets an apostrophe, which marks it as text."""

import re

# Text that already has apostrophes there gets one more, so that taking one off always restores it.
FORMULA = r"^'*\s*[=+\-@]"
NUMBER = r"[+\-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+\-]?[0-9]+)?"


def inert(text: str) -> str:
    return f"'{text}" if re.match(FORMULA, text) and not re.fullmatch(NUMBER, text) else text


def restored(text: str) -> str:
    return text[1:] if text[:1] == "'" and re.match(FORMULA, text) else text


def _is_formula(column: str) -> str:
    return f"regexp_matches({column}, $${FORMULA}$$)"


def inert_sql(column: str) -> str:
    return f"if({_is_formula(column)} AND NOT regexp_full_match({column}, '{NUMBER}'), '''' || {column}, {column})"


def restored_sql(column: str) -> str:
    return f"if(starts_with({column}, '''') AND {_is_formula(column)}, {column}[2:], {column})"
