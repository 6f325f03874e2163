"""How amounts of dollars are written and read. Pure."""

import re
import unicodedata
from decimal import Decimal

MOST_DOLLARS = 100_000
PLACES = 4
_CURRENCIES = re.compile(
    r"(?<![A-Za-z])(EUR|(?i:euros?)|GBP|CHF|JPY|CNY|RMB|INR|KRW|CAD|AUD|NZD|SGD|HKD|TWD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|"
    r"(CA?|AU?|NZ|SG?|HK|NT|R|MX)\$)(?![A-Za-z])"
)
_DOLLAR_SIGN = re.compile(r"^(US ?\$|USD|\$)|(US ?\$|USD|\$)$", re.IGNORECASE)
# Full-width signs, and the spaces that group digits. Unicode's own folding would make 4.201 of 4.20 with a footnote.
_PLAIN_FORMS = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | dict.fromkeys((0xA0, 0x2007, 0x2009, 0x202F), 0x20)
# 1.250 is a dollar and a quarter in Boston, and over a thousand in Berlin.
_AMBIGUOUS = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}")
_SCIENTIFIC = re.compile(r"[0-9]([.,][0-9]+)?[Ee][-+]?[0-9]{1,2}")
_NUMBER = re.compile(
    r"(?P<whole>[0-9]*|[1-9][0-9]{0,2}(?P<group>[., '\u2019])[0-9]{3}((?P=group)[0-9]{3})*)"
    r"((?!(?P=group))(?P<mark>[.,])(?P<fraction>[0-9]+))?"
)


def plain(amount: Decimal) -> str:
    """Format with two decimals or four, since three would be ambiguous."""
    return f"{amount:.4f}".removesuffix("00")


def dollars(amount: Decimal | str | None, places: int | None = None) -> str:
    if amount is None:
        return "Unknown"
    exact = Decimal(amount)
    return f"${Decimal(plain(exact)):,}" if places is None else f"${exact:,.{places}f}"


def other_currency(text: str) -> str:
    """The first sign or common code in the text that is not the US dollar's."""
    if found := _CURRENCIES.search(text):
        return found[0]
    return next((sign for sign in text if sign != "$" and unicodedata.category(sign) == "Sc"), "")


def decimal_mark(text: str) -> str:
    """The number's decimal mark (a point or a comma). Empty if it has none, or it is ambiguous."""
    number = _bare(text)
    found = None if _AMBIGUOUS.fullmatch(number) else _NUMBER.fullmatch(number)
    return (found and found["mark"]) or ""


def read_dollars(text: str, known_mark: str = "") -> Decimal:
    """`known_mark` is the decimal mark of the numbers around it. Raises ValueError with the cause."""
    number, shown = _bare(text), repr(text[:40])
    if currency := other_currency(text):
        raise ValueError(f"{shown} is in {currency}. Prices are US dollars: convert them first.")
    if (unclear := _AMBIGUOUS.fullmatch(number)) and unclear[1] != known_mark:
        whole, fraction = number.split(unclear[1])
        raise ValueError(
            f"{shown} is ambiguous: {unclear[1]!r} may mark decimals or thousands. "
            f"Write {number}0 or {whole}{fraction}."
        )
    if number.startswith(("-", "\N{MINUS SIGN}")):
        raise ValueError(f"{shown} is negative, or no number. Leave the cell empty to keep the present value.")
    if _SCIENTIFIC.fullmatch(number):
        amount = Decimal(number.replace(",", "."))
    elif number and (found := _NUMBER.fullmatch(number)):
        amount = Decimal(f"0{re.sub('[^0-9]', '', found['whole'])}.{found['fraction'] or 0}")
    else:
        raise ValueError(f"{shown} is not an amount of US dollars, such as 12.50.")
    if amount > MOST_DOLLARS:
        raise ValueError(f"{shown} is more than {dollars(str(MOST_DOLLARS), 0)} an hour.")
    # Spreadsheets can save 4.2 as 4.2000000000000002.
    if abs(amount - round(amount, PLACES)) > Decimal("1e-9"):
        raise ValueError(f"{shown} has more than {PLACES} decimals. Round it.")
    return round(amount, PLACES)


def _bare(text: str) -> str:
    return _DOLLAR_SIGN.sub("", text.translate(_PLAIN_FORMS).strip().removeprefix("'"), count=1).strip()
