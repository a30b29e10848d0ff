"""Only people's finished work is gold."""

import json
import zipfile

import pytest

from support import contents, run, table, tagger_of, write, zipped
from voorval.annotations import export, read_annotated
from voorval.errors import VoorvalWarning

TEXT = "het schip is vertrocken en gestrant"
USES_OF_GOLD = [
    ["evaluate"],
    ["agree"],
    ["train", "triggers", "-o", "model"],
    ["train", "passages", "-o", "model"],
    ["expand", "mine", "-o", "s.csv"],
]


@pytest.fixture
def xmi(here):
    def with_entries(*entries):
        export(write(here / "d.txt", TEXT), "xmi", here / "x", tagger_of(*entries))
        return (here / "x" / "d.xmi").read_bytes()

    return {"ours": with_entries(("vertrocken", "Leaving")), "theirs": with_entries(("gestrant", "Sinking"))}


def project(xmi, work, curated=None):
    """A backup of documents a to d. `work` has the state of each document and user."""
    sources = [{"name": f"{n}.xmi", "state": (curated or {}).get(n, "ANNOTATION_IN_PROGRESS")} for n in "abcd"]
    states = [{"name": f"{name}.xmi", "user": user, "state": state} for (name, user), state in work.items()]
    files = {"exportedproject.json": json.dumps({"source_documents": sources, "annotation_documents": states})}
    for name in "abcd":
        files[f"source/{name}.xmi"] = xmi["ours"]
        files[f"annotation_ser/{name}.xmi/INITIAL_CAS.ser"] = b"\xac\xed\0\x05" * 9
        if work:
            files[f"annotation/{name}.xmi/INITIAL_CAS.zip"] = zipped({"INITIAL_CAS.xmi": xmi["ours"]})
    for (name, user), state in work.items():
        content = xmi["theirs" if state == "FINISHED" else "ours"]
        files[f"annotation/{name}.xmi/{user}.zip"] = zipped({f"{user}.xmi": content})
    for name in curated or ():
        files[f"curation/{name}.xmi/CURATION_USER.zip"] = zipped({"CURATION_USER.xmi": xmi["theirs"]})
    return zipped(files)


@pytest.mark.parametrize("command", USES_OF_GOLD, ids=" ".join)
def test_a_backup_without_a_secondary_format_or_finished_work_is_refused(here, xmi, command):
    backup = write(here / "backup.zip", project(xmi, {}))
    zipfile.ZipFile(backup).extractall("unpacked")
    for source in (backup, "unpacked", "unpacked/source", "unpacked/source/a.xmi"):
        assert "secondary format UIMA CAS XMI" in run(*command, source, status=2).stderr
    opened = write(here / "opened.zip", project(xmi, {("a", "user1"): "IN_PROGRESS", ("a", "user2"): "IN_PROGRESS"}))
    assert "no annotator has finished any" in run(*command, opened, status=2).stderr


def test_only_finished_documents_count(here, xmi):
    work = {("a", "user1"): "FINISHED", ("a", "user2"): "IN_PROGRESS", ("b", "user1"): "IN_PROGRESS"}
    work |= {("c", "user1"): "FINISHED", ("d", "user1"): "FINISHED", ("d", "user2"): "FINISHED"}
    backup = write(here / "backup.zip", project(xmi, work, {"c": "CURATION_IN_PROGRESS", "d": "CURATION_FINISHED"}))
    zipfile.ZipFile(backup).extractall("unpacked")
    for source in (backup, "unpacked"):
        with pytest.warns(VoorvalWarning, match="Left out 3 unfinished documents"):
            found = [(annotated.document.id, annotated.annotator) for annotated in read_annotated(source)]
        assert found == [("a.xmi", "user1"), ("c.xmi", "user1"), ("d.xmi", "CURATION_USER")]
    assert json.loads(run("agree", backup, "--json").stdout)["tokens"] == len(TEXT.split())
    assert "There are CURATION_USER, user1, user2" in run("evaluate", backup, "--annotator", "nobody", status=2).stderr


def test_a_folder_that_happens_to_be_called_annotation_is_no_project(here, xmi):
    for name in "ab":
        write(here / "annotation" / "first" / f"{name}.xmi", xmi["theirs"])
    assert [annotated.annotator for annotated in read_annotated(here / "annotation")] == [None] * 2


@pytest.mark.parametrize(("format", "ending"), [("xmi", "xmi"), ("brat", "ann")])
def test_exported_files_that_nobody_changed_are_not_gold(here, format, ending):
    for name, text in {"a": TEXT, "b": TEXT, "c": "niets"}.items():
        write(here / "in" / f"{name}.txt", text)
    run("export", "in", "--format", format, "-o", "out")
    assert "its own suggestions" in run("evaluate", "out").stderr
    corrected = here / "out" / f"a.{ending}"
    write(corrected, corrected.read_bytes().replace(b"Leaving", b"Voyage"))
    result = run("evaluate", "out", "--json")
    assert json.loads(result.stdout)["documents"] == 1 and "Left out 2 documents" in result.stderr


def label_studio_work(user, label, **more):
    value = {"start": 13, "end": 23, "text": "vertrocken", "labels": [label]}
    return {"completed_by": user, "result": [{"from_name": "label", "type": "labels", "value": value}], **more}


def test_label_studios_export(here):
    annotations = [
        [{"completed_by": 1, "was_cancelled": True, "result": []}],
        [],
        [label_studio_work(1, "Voyage", updated_at="2026-02"), label_studio_work(1, "Leaving", updated_at="2026-01")],
        [label_studio_work(1, "Leaving"), label_studio_work(2, "Voyage")],
    ]
    tasks = [
        {"id": n, "annotations": own, "predictions": [n], "data": {"text": TEXT}} for n, own in enumerate(annotations)
    ]
    path = write(here / "project.json", json.dumps(tasks))
    assert [annotated.mentions[0].label for annotated in read_annotated(path, annotator="1")] == ["Voyage", "Leaving"]
    assert "--annotator" in run("evaluate", path, status=2).stderr
    assert table(run("tag", path, "-t", "Leaving")).height == 4
    export(write(here / "d.txt", TEXT), "label-studio", "out")
    assert "no annotator has finished any" in run("evaluate", "out", status=2).stderr


@pytest.mark.parametrize("with_relations", [False, True])
@pytest.mark.parametrize("more", [{}, {"Comments": []}])
def test_doccanos_export_has_a_file_for_each_member(here, with_relations, more):
    def member(label, done):
        lines = []
        for number in range(4):
            spans = [[13, 23, label]] if number in done else []
            entities = [{"id": 1, "label": name, "start_offset": a, "end_offset": b} for a, b, name in spans]
            own = {"entities": entities, "relations": []} if with_relations else {"label": spans}
            lines.append(json.dumps({"id": number, "text": f"{TEXT} {number}" + " stil" * 14_000, **own, **more}))
        return "\n".join(lines)

    apart = write(
        here / "a.zip", zipped({"admin.jsonl": member("Leaving", {0, 1}), "user.jsonl": member("Voyage", {2, 3})})
    )
    assert sorted((a.document.id, a.annotator, a.mentions[0].label) for a in read_annotated(apart)) == [
        ("0", "admin", "Leaving"),
        ("1", "admin", "Leaving"),
        ("2", "user", "Voyage"),
        ("3", "user", "Voyage"),
    ]
    both = write(here / "b.zip", zipped({"admin.jsonl": member("Leaving", {0}), "user.jsonl": member("Voyage", {0})}))
    assert json.loads(run("agree", both, "--json").stdout)["annotators"] == ["admin", "user"]
    assert table(run("tag", both, "-t", "Leaving"))["document"].is_unique().all()


def test_a_zipped_export_counts_as_its_folder_does(here):
    for name in "ab":
        write(here / "c" / f"{name}.txt", f"{TEXT} {name}")
    run("export", "c", "--format", "brat", "-o", "out")
    assert "no gold" in run("evaluate", write(here / "out.zip", zipped(contents(here / "out")))).stderr
    write(here / "out" / "a.ann", "T1\tLeaving 13 23\tvertrocken\nE1\tLeaving:T1\n")
    assert len(read_annotated(write(here / "out.zip", zipped(contents(here / "out"))))) == 1
    run("evaluate", *(here / "out").glob("[!.]*"))


def test_two_peoples_folders_are_not_pooled(here):
    for name, label in {"anna": "Leaving", "bert": "Voyage"}.items():
        write(here / name / "d.conll", f"is\tO\nvertrocken\tB-{label}\n")
    assert "annotated by anna, bert" in run("evaluate", "anna", "bert", status=2).stderr
    (chosen,) = read_annotated(["anna", "bert"], annotator="bert")
    assert [mention.label for mention in chosen.mentions] == ["Voyage"]
