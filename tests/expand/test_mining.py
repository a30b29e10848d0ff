from support import run, sheet, write


def test_mining_annotations(tmp_path):
    gold = (
        "weg B-Leaving\nweg B-Leaving\nweg O\nten B-Arriving\nanker I-Arriving\n\nten B-Arriving\nanker I-Arriving\neens B-Dying\n"
        + "last O\n" * 3
    )
    run(
        "expand",
        "mine",
        write(tmp_path / "g.conll", gold),
        "-l",
        write(tmp_path / "l.csv", "form,label\nlast,Request"),
        "-o",
        tmp_path / "s.csv",
    )
    assert sheet(tmp_path / "s.csv").select("form", "label", "action", "precision").rows() == [
        ("ten anker", "Arriving", "add", "1.0"),
        ("weg", "Leaving", "add", "0.667"),
        ("last", "Request", "remove", "0.0"),
    ]
