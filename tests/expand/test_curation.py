"""The log is the truth, whichever way a decision comes and whatever happens to the sheet."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import needs, run, sheet, write
from voorval.errors import VoorvalError, VoorvalWarning
from voorval.expand import Suggestion, apply, decide, read_suggestions, suggest
from voorval.expand.curation import ClashError, Curation
from voorval.lexicon import Lexicon, Ontology

LEXICON = "form,label\nweg,Leaving\n"
SHEET = "form,spellings,label,decision\nheen,hene; heene,Leaving,\naf,,Leaving,\n"


@pytest.fixture(autouse=True)
def files(here):
    write(here / "l.csv", LEXICON)
    write(here / "s.csv", SHEET)


def entries(path="l.csv"):
    return sorted(f"{form} {label}" for form, label in Lexicon.load(path).distinct)


def on(row, decision, curator="anna", **changes):
    return decide("s.csv", [row._replace(decision=decision, **changes)], curator=curator, lexicon="l.csv")


def applied(**options):
    done = apply("s.csv", "l.csv", **options)
    return done.added, done.removed


def test_a_spreadsheet_that_saves_an_old_copy_erases_nothing(here):
    first, second = read_suggestions("s.csv")
    on(first, "accept")
    write(here / "s.csv", SHEET.replace("af,,Leaving,", "af,,Leaving,ja"))
    assert applied() == (4, 0)
    on(second, "reject")
    write(here / "s.csv", SHEET.replace("af,,Leaving,", "af,,Leaving,ja"))
    assert applied() == (0, 1)
    assert entries() == ["heen Leaving", "heene Leaving", "hene Leaving", "weg Leaving"]


def test_decisions_outlive_their_sheet(here):
    on(read_suggestions("s.csv")[1], "accept")
    (here / "s.csv").unlink()
    assert "af" in run("expand", "apply", "-l", "l.csv").stdout
    assert entries() == ["af Leaving", "weg Leaving"]


def test_undoing_rejecting_and_relabelling_after_apply():
    row = read_suggestions("s.csv")[0].keeping(["heen", "heene"])
    on(row, "accept")
    assert applied() == (2, 0) and applied() == (0, 0)
    on(row, "accept", label="Voyage")
    assert applied() == (2, 2) and entries() == ["heen Voyage", "heene Voyage", "weg Leaving"]
    for decision, change in [("", (0, 2)), ("accept", (2, 0)), ("reject", (0, 2))]:
        on(row, decision)
        assert applied() == change
    assert Path("l.csv").read_text() == LEXICON


def test_hand_edits_are_left_alone(here):
    on(read_suggestions("s.csv")[1], "accept")
    applied()
    write(here / "l.csv", LEXICON + "hene,Leaving\n")
    on(read_suggestions("s.csv")[0], "reject")
    assert applied() == (0, 0) and entries() == ["hene Leaving", "weg Leaving"]


WORDS = st.sampled_from(["aa", "bb"])
TYPES = st.sampled_from(["Leaving", "Voyage"])
STEPS = st.one_of(
    st.tuples(st.sampled_from(["add", "remove", "type", "erase"]), WORDS, TYPES),
    st.tuples(st.sampled_from(["apply", "old copy"]), st.none(), st.none()),
)


@settings(max_examples=40)
@given(st.lists(STEPS, max_size=10))
def test_any_history_ends_in_the_latest_decisions_and_edits(steps):
    with tempfile.TemporaryDirectory() as folder:
        lexicon = write(Path(folder, "l.csv"), LEXICON)
        suggestions = write(Path(folder, "s.csv"), SHEET)
        old_copy = SHEET.encode()
        listed = {("weg", "Leaving"): True}
        waiting = {}
        for step, word, label in [*steps, ("apply", None, None)]:
            if step in ("add", "remove"):
                decide(suggestions, [Suggestion(word, label, "accept", step)], lexicon=lexicon)
                waiting[word, label] = step == "add"
            elif step in ("type", "erase"):
                listed[word, label] = step == "type"
                write(lexicon, "form,label\n" + "".join(f"{w},{t}\n" for (w, t), stays in listed.items() if stays))
            elif step == "old copy":
                old_copy, _ = suggestions.read_bytes(), write(suggestions, old_copy)
            else:
                before = {key for key in listed if listed[key]}
                listed |= waiting
                after = {key for key in listed if listed[key]}
                waiting = {}
                done = apply(suggestions, lexicon)
                assert Lexicon.load(lexicon).distinct.keys() == after
                assert (done.added, done.removed) == (len(after - before), len(before - after))


def test_the_second_curator_is_shown_the_clash():
    curation = Curation("s.csv", ["l.csv"], Ontology.load())
    row = curation.board().cards[0]
    curation.decide([row._replace(decision="accept")], "anna", "web")
    with pytest.raises(ClashError, match="anna accepted 'heen' as Leaving") as clash:
        curation.decide([row._replace(decision="reject")], "ben", "web")
    curation.decide([row._replace(decision="reject", number=clash.value.theirs.number)], "ben", "web")
    assert sheet("l.decisions.csv").select("decision", "curator").rows() == [("accept", "anna"), ("reject", "ben")]


def test_a_sheet_that_overrules_someone_says_so(here):
    on(read_suggestions("s.csv")[1], "reject")
    write(here / "s.csv", SHEET.replace("af,,Leaving,", "af,,Leaving,accept"))
    with pytest.warns(VoorvalWarning, match="row 3 overrules an earlier decision: anna rejected 'af'"):
        assert applied(curator="ben") == (1, 0)


def test_removals_reach_every_lexicon_and_say_when_there_is_nothing_to_remove(here):
    write(here / "m.csv", "form,label\nkoop,Buying\nfout,Buying\n")
    write(here / "s.csv", "form,label,action,decision\nfout,Buying,remove,y\nnergens,Buying,remove,y\nhuur,Buying,,y")
    result = run("expand", "apply", "s.csv", "-l", "l.csv", "-l", "m.csv")
    assert "'nergens' is not in the lexicon" in result.stderr and "1 added, 1 removed" in result.stderr
    assert (entries("l.csv"), entries("m.csv")) == (["huur Buying", "weg Leaving"], ["koop Buying"])


def test_a_dry_run_and_a_refusal_change_nothing(here):
    write(here / "s.csv", SHEET.replace("af,,Leaving,", "af,,Leaving,accept"))
    assert run("expand", "apply", "s.csv", "-l", "l.csv", "--dry-run").stdout.split()[5:8] == ["added", "af", "Leaving"]
    assert not apply("s.csv", "l.csv", confirm=lambda planned: False).is_done
    assert (here / "l.csv").read_text() == LEXICON


@pytest.mark.parametrize(
    ("row", "message"),
    [("gift,,Givng,accept", "Did you mean 'Giving'"), (f"{'w' * 400},,Leaving,accept", "row 4")],
)
def test_a_bad_row_never_gets_on_record(here, row, message):
    write(here / "s.csv", SHEET + row)
    with pytest.raises(VoorvalError, match=message):
        applied()
    write(here / "s.csv", SHEET)
    assert applied() == (0, 0)


def test_a_copied_word_loses_its_punctuation_and_break_marks():
    for form in ("aracq,", "donder„ „bussen"):
        on(Suggestion(form, "Buying"), "accept")
    applied()
    assert entries() == ["aracq Buying", "donderbussen Buying", "weg Leaving"]


def test_the_terminal_strikes_out_spellings_and_takes_conditions():
    run("expand", "review", "s.csv", "-l", "l.csv", stdin="x2\ncschip*; jacht\n\n\nyq")
    applied()
    near = {entry.form: entry.conditions.near for entry in Lexicon.load("l.csv")}
    assert near == {"weg": (), "heen": ("schip*", "jacht"), "heene": ("schip*", "jacht")}


def test_decisions_made_before_there_is_a_lexicon_follow_the_sheet():
    run("expand", "review", "s.csv", stdin="nyq")
    assert applied() == (1, 0)
    assert sheet("l.decisions.csv")["decision"].to_list() == ["reject", "accept", "applied"]


def saved_by_libreoffice(path, options):
    folder = path.parent / "saved"
    profile = f"-env:UserInstallation={(path.parent / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", *options, "--outdir", folder, path], check=True, timeout=120)
    shutil.move(folder / path.name, path)


@needs("soffice")
@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        ("xlsx", ["--convert-to", "xlsx"]),
        # Opened and saved as by a Dutch user: numbers get commas, and the file semicolons and Windows-1252.
        ("csv", ["--infilter=CSV:44,34,76,1,,1033", "--convert-to", "csv:Text - txt - csv (StarCalc):59,34,1,1,,1043"]),
    ],
)
def test_a_sheet_and_a_lexicon_that_libreoffice_saved(here, suffix, options):
    lexicon, suggestions = here / f"own.{suffix}", here / f"round.{suffix}"
    Lexicon.load({"vertrocken; geëijscht; gevlucht": "Leaving"}).save(lexicon)
    write(here / "c.txt", "vertrokken, vertroeken =geëyscht gevlugt " * 3)
    suggest(lexicon, "c.txt", output=suggestions)
    rows = {row.form: row for row in read_suggestions(suggestions)}
    decide(suggestions, [rows["geëyscht"]._replace(decision="accept")], curator="anna")
    for path in (suggestions, lexicon):
        saved_by_libreoffice(path, options)
    old_copy = suggestions.read_bytes()
    decide(suggestions, [rows["geëyscht"]._replace(decision="reject"), rows["vertrokken"]._replace(decision="accept")])
    write(suggestions, old_copy)
    assert apply(suggestions, lexicon).changes["form"].sort().to_list() == ["vertroeken", "vertrokken"]
    if suffix == "xlsx":
        saved_by_libreoffice(lexicon, options)
    assert len(Lexicon.load(lexicon)) == 5
    assert suggest(lexicon, "c.txt", output=suggestions)["form"].to_list() == ["gevlugt"]


SUGGESTED = "form,label,decision,suggested\nheen,Leaving,{},heen: Leaving #0a0a\naf,Leaving,y,af: Leaving #0b0b\n"


def test_a_copy_of_an_older_sheet_undoes_no_decision_and_no_hand_edit(here):
    for decision in "yn":
        apply(write(here / "s.csv", SUGGESTED.format(decision)), "l.csv", curator="anna")
    write(here / "l.csv", LEXICON)
    copy = write(here / "s (1).csv", SUGGESTED.format("y"))
    with pytest.warns(VoorvalWarning, match="row 2 repeats an older sheet"):
        assert apply(copy, "l.csv", curator="anna").changes.is_empty()
    with pytest.warns(VoorvalWarning, match="row 2 overrules"):
        assert apply(copy, "l.csv", curator="bert").added == 2


def test_changing_your_mind_back_in_one_sheet_counts(here):
    for decision in "yn":
        apply(write(here / "s.csv", SUGGESTED.format(decision)), "l.csv")
    with pytest.warns(VoorvalWarning, match="row 2 overrules"):
        assert apply(write(here / "s.csv", SUGGESTED.format("y")), "l.csv").added == 1


def test_a_dry_run_writes_nothing(here):
    write(here / "s.csv", SUGGESTED.format("y"))
    assert apply("s.csv", "l.csv", dry_run=True).added == 2
    assert sorted(path.name for path in here.iterdir()) == ["l.csv", "s.csv"]


def test_undoing_an_overrule_gives_the_decision_back_to_who_made_it():
    curation = Curation("s.csv", ["l.csv"], Ontology.load())
    row = curation.board().cards[0]
    [(_, annas)] = curation.decide([row._replace(decision="accept")], "anna", "web")
    [(before, berts)] = curation.decide([annas._replace(decision="reject")], "bert", "web")
    [(_, restored)] = curation.decide([before._replace(number=berts.number)], "bert", "web", undoing=True)
    assert (restored.decision, restored.curator, restored.cells["source"]) == ("accept", "anna", "restored by bert")


def test_swapped_letters_in_a_short_type_are_a_slip(here):
    write(here / "l.csv", "form,label\nbrand,Fire\n")
    with pytest.raises(VoorvalError, match="Did you mean 'Fire'"):
        apply(write(here / "s.csv", "form,label,decision\nvuur,Fier,y\n"), "l.csv")
