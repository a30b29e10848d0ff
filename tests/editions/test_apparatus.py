import polars as pl
import pytest

import voorval
from support import run, table, write

SOURCE = "ende soo is het volck van de logie weder aen boort gevaren, alwaer sij den\n" * 4
EVENT = "hoorden wij dat de fluijt Mees op het rif was gesoncken ende\n"
NOTE = "1) Waarschijnlijk is de opstant bedoeld, zie de inleiding, blz. 12, en vgl. deel II.\n"
INTRODUCTION = "Deze uitgave is vermoedelijk naar een afschrift gemaakt; zie over de opstant het archief.\n" * 5
INDEX = "REGISTER.\n" + "Ambon, 12, 40, 311.\nOpstant, 3, 204.\n" * 5
LEXICON = "form,label\nopstant,Uprising\ngesoncken,Sinking\n"


@pytest.fixture
def edition(here):
    pages = [f"INLEIDING.\n{INTRODUCTION}"]
    pages += [f"{n}          DE OPSTANT.\n{SOURCE}{EVENT * (n == 3)}{NOTE * (n == 4)}" for n in range(2, 9)]
    for number, page in enumerate([*pages, INDEX], 1):
        write(here / "book" / f"{number:04}.txt", page + "\nGescand door de Bibliotheek van Atlantis\n")
    return run("tag", "book", "-l", write(here / "l.csv", LEXICON), "--run", "run").stderr


def test_only_the_source_counts_and_the_run_says_how_much_else_there_was(edition):
    for kind in ("running heads", "library stamps", "editors' notes", "editors' introductions", "indexes"):
        assert kind in edition
    result = run("search", "run")
    assert table(result)["text"].to_list() == ["gesoncken"]
    assert "Left out: 18 mentions in running heads" in result.stderr
    assert table(run("stats", "run"))["words"].to_list() == [str(len((SOURCE * 7 + EVENT).split()))]
    assert run("search", "run", "--text", "Atlantis", "--count").stdout == "0\n"
    assert run("search", "run", "--near", "Atlantis", "--count").stdout == "0\n"


def test_offsets_and_the_mention_table_do_not_change(edition):
    plain = voorval.tag("book", "l.csv")
    assert pl.read_parquet("run/mentions").equals(plain)
    assert voorval.Run("run").search(apparatus=True).select(plain.columns).equals(plain)


def test_a_stamp_is_no_participant_and_a_note_no_event(edition):
    events = voorval.cluster("run", types=["Sinking", "Uprising"]).events
    assert events.select("label", "participants").rows() == [("Sinking", "Mees")]
    run("graph", "run", "-o", "g.nt")
    with open("g.nt") as graph:
        assert "opstant" not in graph.read().lower()


@pytest.mark.parametrize(
    "text",
    [
        "OPSTANT TE AMBON\nDe inwoonders sijn opgestaen.\nSij trecken naer het geberchte.\nWij volgen.",
        "Deze opstant is waarschijnlijk een verhaal uit het archief, zooals de tekst zelf zegt.\n" * 9,
        f"{SOURCE}1) dat de opstant sal werden vergeven ende vergeten;\n2) dat sij haer wapenen sullen overgeven.",
    ],
)
def test_what_is_no_edition_loses_nothing(here, text):
    frame = pl.DataFrame({"id": range(8), "text": [f"{'abcdefgh'[n] * 6} {text}" for n in range(8)]})
    opened = voorval.tag(frame, {"opstant": "Uprising"}, run="run")
    assert opened.count() == opened.count(apparatus=True) > 0


@pytest.mark.parametrize(
    ("call", "note"),
    [
        ("1", "1 This vessel was wrecked in 1633."),
        ("*", "* This vessel was wrecked in 1633."),
        ("¹", "¹This vessel was wrecked in 1633."),
        ("", "[The letter goes on to tell how a vessel was wrecked\n(near Goa) in the same year.]\nWee doe remaine."),
    ],
)
def test_notes_in_the_ways_that_editors_mark_them(here, call, note):
    letter = (
        f"Wee doe heare that the Eagle was wrecked upon the barre.{call} Soe wee\n" + "shall goe unto the King.\n" * 4
    )
    for number in range(1, 6):
        write(here / "book" / f"{number:04}.txt", f"{number}      THE FACTORIES\n{letter}{note}\n")
    found = voorval.tag("book", {"wrecked": "Sinking"}, run="run", language="english")
    with pytest.warns(voorval.VoorvalWarning, match="Left out: 5 mentions"):
        assert found.search()["right"].str.starts_with(" upon").to_list() == [True] * 5
