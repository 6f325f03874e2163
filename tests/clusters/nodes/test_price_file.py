from decimal import Decimal

import pytest

from actions.node_pages.price_file import MOST_ROWS, read_prices, text_of
from core.documents.findings import Refused

PLAIN = "name,price_per_hour\nh100,1200.50\nl4,0.8\n"


def read(data):
    file = read_prices(text_of(data if isinstance(data, bytes) else data.encode()))
    if file.findings:
        raise Refused(file.findings)
    return {row.name: row.amounts.get("price_per_hour") for row in file.rows}


@pytest.mark.parametrize(
    "data",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        "name;price\nh100;1,2005E+03\nl4;8e-1",
        PLAIN.replace("\n", "\r"),
        "sep=;\r\nname;price_per_hour\r\nh100;1.200,50\r\nl4;0,800\r\n",
        "Node group\tPrice per node-hour (USD)\nh100\t1\u202f200,5 $\nl4\tUS$ .80",
        'GPU prices, 2026,\n,,\nNotes, Price, Name,\n"two\nlines", "$1,200.50", h100,\n\n,0.80000000000000004,l4,\n',
        "name|price|currency\nh100|1'200.5|usd\nname|price|currency\nl4|0.8\n",
    ],
)
def test_every_spelling_gives_the_same_prices(data):
    assert read(data) == {"h100": Decimal("1200.5"), "l4": Decimal("0.8")}


@pytest.mark.parametrize("data", ["name,price\na,1.006", "name;price\na;1,006\nb;2,5", "name;price\na;1.006\nb;2.5"])
def test_three_decimals_are_read_where_the_file_shows_its_decimal_mark(data):
    assert read(data)["a"] == Decimal("1.006")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("name;price\na;1.250", r"Line 2: price_per_hour: '1.250' is ambiguous.* Write 1.2500 or 1250\."),
        ("name;price\nb;2,5\na;1.250", "Line 3: .* ambiguous"),
        ('name,price\nb,2.5\na,"1,250"', "Line 3: .* ambiguous"),
        ("name,price\na,12,50", "Line 2: It has 3 cells, and the header 2"),
        ("name,price,\na,12,50", "Line 2: It has 3 cells"),
        ("name;price\na;12,50 €", "Line 2: .* is in €. Prices are US dollars"),
        ("name,price\na,CA$12", r"Line 2: .* is in CA\$"),
        ("name,price (EUR)\na,12", "Line 1: It mentions EUR"),
        ("Prices in £\nname,price\na,12", "Line 1: It mentions £"),
        ("name,price,currency\na,12,ZAR", "Line 2: Its currency is ZAR"),
        ("name,price per month\na,12", "No header was found"),
        ("name,price,price_per_hour\na,1,2", "Line 1: Two columns are both price_per_hour"),
        ('name,price,note\na,1,"open\nb,2,\n', "Line 2: A double quote is not closed"),
        ("name,price\na,-1", "Line 2: .* negative"),
        ("name,price\na,NaN", "Line 2: .* not an amount"),
        ("name,price\na,1.2.3", "Line 2: .* not an amount"),
        ("name,price\na,0.12345", "more than 4 decimals"),
        pytest.param("name,price\na," + "9" * 5000, r"more than \$100,000", id="huge"),
        ("name,price\n,1", "Line 2: It names no node group"),
        ("name,price\n", "no rows"),
        (" \n", "empty"),
        ("name;price;note\na;1;Zürich".encode("cp1252"), "Line 2: This is not UTF-8 text. Save it as CSV UTF-8"),
        (PLAIN.encode("utf-16-le"), "Line 1: This is not UTF-8"),
        (b"PK\x03\x04\x14\x00", "This is a workbook"),
        pytest.param("name,price\n" + "a,1\n" * (MOST_ROWS + 1), "more than 5,000 rows", id="long"),
        pytest.param("x" * (2**20 + 1), "1 MiB", id="large"),
    ],
)
def test_what_could_be_misread_is_refused_with_its_cause(data, message):
    with pytest.raises(Refused, match=message):
        read(data)
