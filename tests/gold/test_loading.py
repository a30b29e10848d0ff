import json

import polars as pl
import pytest

from invented import GOLD
from support import run, tagger_of, tarred, write, zipped
from voorval.annotations import export, read_annotated
from voorval.errors import VoorvalError

EXPECTED = [("vertrocken", "Leaving"), ("ten anker", "Arriving"), ("verkocht", "Selling"), ("gestorven", "Dying")]


def json_lines(conll):
    sentences = [[line.split() for line in block.strip().split("\n")] for block in conll.split("\n\n")]
    return "\n".join(json.dumps({"words": [w for w, _ in s], "events": [t for _, t in s]}) for s in sentences)


@pytest.mark.parametrize(
    "content",
    [
        GOLD,
        "word\tlabel\r\n" + GOLD.replace(" ", "\t").replace("\n", "\r\n"),
        "-DOCSTART- -X- O\n\n" + GOLD.replace(" ", " POS "),
        GOLD.replace("B-", "I-"),
        GOLD.replace("B-", "").replace("I-", ""),
        json_lines(GOLD),
    ],
)
def test_tagged_tokens_in_every_layout(tmp_path, content):
    (annotated,) = read_annotated(write(tmp_path / "gold", content))
    assert [(mention.text, mention.label) for mention in annotated.mentions] == EXPECTED
    assert (len(annotated.tokens), len(annotated.sentences)) == (11, 2)


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_brat_in_an_archive(tmp_path, pack):
    files = {
        "d/a.txt": b"Jan is weg",
        "d/a.ann": b"T1\tLeaving 7 10\tweg\nT2\tPerson 0 3\tJan\nE1\tLeaving:T1 Agent:T2\n",
    }
    (annotated,) = read_annotated(write(tmp_path / "gold", pack(files)))
    entity, event = annotated.mentions
    assert (entity.layer, event.layer, event.arguments[0].text, event.arguments[0].label) == (
        "entity",
        "event",
        "Jan",
        "Agent",
    )


def test_an_inception_project(tmp_path):
    def xmi(*entries):
        export(write(tmp_path / "d.txt", "het schip is weg en verkocht"), "xmi", tmp_path / "x", tagger_of(*entries))
        return (tmp_path / "x" / "d.xmi").read_bytes()

    def user(name, content):
        return zipped({f"{name}.xmi": content, "TypeSystem.xml": (tmp_path / "x" / "TypeSystem.xml").read_bytes()})

    one, two = xmi(("weg", "Leaving")), xmi(("weg", "Leaving"), ("verkocht", "Selling"))
    files = {
        "source/d.xmi": one,
        "exportedproject.json": '{\n"name": "p"}',
        "annotation/d.xmi/INITIAL_CAS.zip": user("INITIAL_CAS", one),
    }
    files |= {"annotation/d.xmi/user1.zip": user("user1", one), "annotation/d.xmi/user2.zip": user("user2", two)}
    project = write(tmp_path / "p.zip", zipped(files))
    with pytest.raises(VoorvalError, match=r"annotated by user1, user2.*--annotator"):
        read_annotated(project)
    assert [len(annotated.mentions) for annotated in read_annotated(project, annotator="user2")] == [2]
    run("agree", project, "-o", tmp_path / "sheet.csv")
    assert pl.read_csv(tmp_path / "sheet.csv").select("text", "by user1", "by user2").rows() == [
        ("verkocht", "(none)", "Selling")
    ]
    curated = write(
        tmp_path / "c.zip", zipped(files | {"curation/d.xmi/CURATION_USER.zip": user("CURATION_USER", one)})
    )
    assert [(a.document.id, len(a.mentions)) for a in read_annotated(curated)] == [("d.xmi", 1)]
