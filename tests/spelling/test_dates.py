from datetime import date

import pytest

from support import write
from voorval.corpus.metadata import Metadata
from voorval.errors import VoorvalError
from voorval.spelling.dates import parse_period


@pytest.mark.parametrize(
    ("texts", "first", "last"),
    [
        (["1650", "ca. 1650", "[1650?]", "1650.0"], (1650, 1, 1), (1650, 12, 31)),
        (["1650-1655", "1650 – 55", "1650/1655", "1650 to 1655"], (1650, 1, 1), (1655, 12, 31)),
        (
            [
                "1650-03-28",
                "28-3-1650",
                "3/28/1650",
                "28 maart 1650",
                "March 28th, 1650",
                "16500328",
                "1650-03-28 00:00:00",
            ],
            (1650, 3, 28),
            (1650, 3, 28),
        ),
        (["1652-02", "feb 1652", "02/1652"], (1652, 2, 1), (1652, 2, 29)),
        (["1650-03-28/1651-01-02", "28 Mar 1650 - 2 Jan 1651"], (1650, 3, 28), (1651, 1, 2)),
        (["1650s"], (1650, 1, 1), (1659, 12, 31)),
    ],
)
def test_dates_in_ordinary_spellings(texts, first, last):
    assert {parse_period(text) for text in texts} == {(date(*first), date(*last))}


def test_an_ambiguous_date_is_settled_by_its_column_or_refused(tmp_path):
    with pytest.raises(VoorvalError, match=r"m\.csv, row 2: '01-02-1700' may have its day or its month first"):
        Metadata.load([write(tmp_path / "m.csv", "id,date\na,01-02-1700")])
    assert Metadata.load([write(tmp_path / "m.csv", "id;date\na;01-02-1700\nb;13-02-1700")]).table["date_start"][
        0
    ] == date(1700, 2, 1)
    with pytest.raises(VoorvalError, match="rows 2 and 3: 'a' is described twice"):
        Metadata.load([write(tmp_path / "m.csv", "id,date\na,1700\nA,1701")])
