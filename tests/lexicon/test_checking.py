from support import run, write
from voorval.lexicon import Ontology, check


def test_check_reports_everything_at_once(tmp_path):
    rows = ["a;a,,Ariving", "gifte giften,,Giving", "b,,Giving", "b,evokes,Giving", "b,,Trade", "c,,"]
    path = write(tmp_path / "l.csv", "\n".join(["tokens,relation,label", *rows]))
    lines = run("lexicon", "check", path, status=1).stdout.splitlines()
    assert [line.removeprefix(f"{path}, ") for line in lines] == [
        "row 2: warning: unknown event type 'Ariving'. Did you mean 'Arriving'?",
        "row 2: warning: 'a' is repeated (this row).",
        "row 3: warning: 'gifte giften' is read as one phrase. Is a ';' missing?",
        "row 5: warning: 'b' conflicts with row 4, whose relation isOfType is used.",
        "row 6: note: 'b' is also Giving (row 4), so it gets both labels.",
        "row 7: error: 'c' has no label. Give it an event type.",
    ]


def test_the_bundled_files_are_sound():
    assert [problem for problem in check() if problem.severity != "note"] == []
    ontology = Ontology.load()
    assert len(list(ontology)) == 81
    assert all(event_type.definition for event_type in ontology)
    assert ontology.lineage("Mutiny") == [
        "DynamicEvent",
        "SocialInteraction",
        "ViolentContest",
        "Uprising",
        "Mutiny",
    ]
