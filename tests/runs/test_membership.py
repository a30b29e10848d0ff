"""A run knows what it holds."""

import os
import shutil
import sys
from unittest.mock import patch

import pytest

from invented import WRECKS
from support import contents, run, table, tagger_of, write
from voorval.corpus import Job
from voorval.errors import VoorvalError
from voorval.runs import Run
from voorval.runs.write import tag_run


def found(folder="r"):
    return table(run("search", folder)).select("document", "text").rows()


@pytest.fixture
def volumes(here):
    for name, text in {"v1/a.txt": "vertrocken", "v2/a.txt": "opstant   "}.items():
        os.utime(write(here / name, text), (9, 9))
    return here


BOTH = [("a.txt", "vertrocken"), ("v2/a.txt", "opstant")]


def test_an_input_is_added_and_stays_until_it_is_forgotten(volumes):
    run("tag", "v1", "--run", "r", "--metadata", write(volumes / "1.csv", "folder,year\nv1,1650"))
    message = run("tag", "v2", "--run", "r", "--metadata", write(volumes / "2.csv", "folder,year\nv2,1660")).stderr
    assert "The run has 2 inputs" in message and "dropped" not in message
    run("tag", "v2", "--run", "r")
    assert found() == BOTH
    assert table(run("search", "r"))["date_start"].to_list() == ["1650-01-01", "1660-01-01"]
    run("tag", "--run", "r", "--forget", "v1")
    assert found() == [("a.txt", "opstant")]
    assert "not one of the inputs" in run("tag", "--run", "r", "--forget", "v1", status=2).stderr


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_an_input_out_of_reach_keeps_its_documents_and_their_names(volumes, mount_point_stays):
    run("tag", "v1", "--run", "r")
    shutil.move("v1", "elsewhere")
    if mount_point_stays:
        os.mkdir("v1")
    assert "Kept 1 document" in run("tag", "v2", "--run", "r").stderr
    assert "v1" in run("tag", "v1", "v2", "--run", "r", status=1).stderr
    assert found() == BOTH


def test_an_empty_folder_within_an_input_may_be_a_mount_point(here):
    for name in ("c/a.txt", "c/disk/b.txt"):
        write(here / name, "opstant")
    run("tag", "c", "--run", "r")
    os.remove("c/disk/b.txt")
    assert "remove the folder" in run("tag", "c", "--run", "r", status=1).stderr
    assert len(found()) == 2
    os.rmdir("c/disk")
    run("tag", "c", "--run", "r")
    assert found() == [("a.txt", "opstant")]


def test_a_kept_document_gives_way_when_an_earlier_input_takes_its_name(volumes):
    write(volumes / "v2" / "b.txt", "gesoncken")
    run("tag", "v1", "v2", "--run", "r")
    shutil.move("v2", "elsewhere")
    write(volumes / "v1" / "b.txt", "vercocht")
    for _ in range(2):
        run("tag", "v1", "--run", "r")
        assert found() == [BOTH[0], ("b.txt", "vercocht"), BOTH[1], ("v2/b.txt", "gesoncken")]


def test_two_documents_out_of_reach_never_share_a_name(here):
    write(here / "c" / "a.txt", "vertrocken")
    run("tag", "c", "--run", "r")
    os.remove("c/a.txt")
    write(here / "c" / "t.csv", "id,text\na.txt,opstant")
    with patch("voorval.runs.write.end", side_effect=KeyboardInterrupt):
        run("tag", "c", "--run", "r", status=130)
    assert found() == [("a.txt", "vertrocken")]
    shutil.move("c", "elsewhere")
    run("tag", "--run", "r", status=2)
    assert found() == [("a.txt", "vertrocken"), ("a.txt#2", "opstant")]


def test_the_rows_after_a_broken_one_stay(here):
    write(here / "t.csv", "id,text\na,vertrocken\nb,opstant\nc,gesoncken\n")
    run("tag", "t.csv", "--run", "r")
    write(here / "t.csv", 'id,text\na,vercocht\nb,"op"stant\nc,gesoncken\n')
    assert "row 3" in run("tag", "t.csv", "--run", "r", status=1).stderr
    assert found() == [("a", "vercocht"), ("b", "opstant"), ("c", "gesoncken")]


def test_what_is_moved_copied_or_named_twice_counts_once(volumes):
    run("tag", "v1", "v2", "--run", "r")
    shutil.copytree("v1", "volume one", copy_function=shutil.copy)
    shutil.rmtree("v1")
    run("tag", "volume one", "v2/a.txt", "--run", "r")
    assert found() == BOTH
    for name in ("volume one", "v2", "r"):
        shutil.copytree(name, volumes / "copy" / name)
    run("tag", "copy/v2", "--run", "copy/r")
    assert found("copy/r") == BOTH
    assert table(run("tag", "copy/v2", "copy", "copy/volume one")).height == 2


def test_restarting_on_nothing_leaves_the_run(volumes):
    run("tag", "v1", "--run", "r")
    before = contents(volumes / "r")
    os.mkdir("empty")
    for source in ("empty", write(volumes / "broken" / "a.xml", "<PcGts>").parent):
        run("tag", source, "--run", "r", "--restart", status=2)
    run("tag", "empty", "--run", "r", status=2)
    assert contents(volumes / "r") == before


def test_shares_that_shift_leave_nothing_out(here):
    for number in range(60):
        write(here / "c" / f"{number:02}.txt", "opstant")
    with patch("voorval.corpus.shards.SHARD_SIZE", 40_000):
        run("tag", "c", "--run", "r", "--shard", "1/2")
        assert not Run("r").manifest["complete"]
        assert {part["job"] for part in Run("r").manifest["parts"]} == {"1/2"}
        for number in range(3):
            os.remove(f"c/{number:02}.txt")
        run("tag", "c", "--run", "r", "--shard", "2/2")
    assert [name for name, _ in found()] == sorted(os.listdir("c"))
    assert Run("r").manifest["complete"]


def test_a_second_job_with_other_settings_or_the_same_share_is_refused(volumes):
    write(volumes / "v1" / "b.jpg", "")
    refusals = []

    def meanwhile(notice):
        for tagger, options in [(tagger_of(("weg", "X")), {}), (tagger_of(), {}), (tagger_of(), {"restart": True})]:
            with pytest.raises(VoorvalError) as refusal:
                tag_run("v1", "r", Job(tagger), **options)
            refusals.append(str(refusal.value))

    tag_run("v1", "r", Job(tagger_of()), on_notice=meanwhile)
    assert "another lexicon" in refusals[0] and all("is at work" in refusal for refusal in refusals[1:])


@pytest.mark.parametrize("name", ["mentions", "index", "texts", "documents"])
@pytest.mark.parametrize(
    "damage", [lambda data: None, lambda data: data[:99], lambda data: data[:9] + b"??" + data[11:]]
)
def test_a_damaged_part_is_named_and_made_again(volumes, name, damage):
    run("tag", "v1", "v2", "--run", "r")
    (path,) = (volumes / "r" / name).iterdir()
    data = damage(path.read_bytes())
    write(path, data) if data else path.unlink()
    for command in ("search", "stats", "cluster"):
        assert "missing or damaged. Run its `voorval tag` command again" in run(command, "r", status=2).stderr
    assert "in 2 documents" in run("tag", "v1", "v2", "--run", "r").stderr
    assert found() == BOTH


def test_a_run_that_lost_documents_out_of_reach_is_not_complete(volumes):
    run("tag", "v1", "v2", "--run", "r")
    shutil.rmtree("v1")
    shutil.rmtree("r/index")
    assert "it lacks documents of" in run("tag", "v2", "--run", "r").stderr
    assert not Run("r").manifest["complete"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_file_name_that_is_not_utf8(here):
    write(here / "c" / os.fsdecode(b"Cura\xe7ao.txt"), "opstant")
    run("tag", "c", "--run", "r", "--metadata", write(here / "m.csv", "folder,year\nc,1650"))
    assert found() == [("Cura\\xe7ao.txt", "opstant")]


@pytest.mark.parametrize("change", ["file", "date", "restart"])
def test_events_are_current_or_withheld(here, change):
    for name, text in WRECKS.items():
        write(here / "c" / f"{name}.txt", text)
    tag = ["tag", "c", "--run", "r", "--metadata", write(here / "m.csv", "id,year\na2,1650")]
    run(*tag)
    run("cluster", "r", "-t", "Sinking", "--around", 200)
    run(*tag)
    assert run("search", "r", "--events", "--count").stdout == "2\n"
    if change == "file":
        os.remove("c/b1.txt")
    elif change == "date":
        write(here / "m.csv", "id,year\na2,1690")
    else:
        tag += ["--restart", "-l", write(here / "l.csv", "form,label,relation\ngesoncken,Sinking,evokes")]
    run(*tag)
    command = "voorval cluster r -t Sinking --around 200"
    assert command in run("search", "r", "--events", status=2).stderr
    assert command in run("graph", "r", "-o", "g.nt").stderr and "wasDerivedFrom" not in (here / "g.nt").read_text()
    run(*command.split()[1:])
    reports = table(run("search", "r", "--events"))["reports"]
    assert sum(map(int, reports)) == int(run("search", "r", "-t", "Sinking", "--count").stdout)


def test_volumes_are_known_again_within_a_renamed_or_another_folder(here):
    for name, text in {"vols/1/a.txt": "vertrocken", "vols/2/b.txt": "opstant", "late/c.txt": "gesoncken"}.items():
        run("tag", write(here / name, text).parent, "--run", "r")
    assert "not complete" not in run("tag", "vols", "--run", "r").stderr
    shutil.move("vols", "sources")
    shutil.move("late", "sources/2")
    assert "Kept" not in run("tag", "sources", "--run", "r").stderr
    assert sorted(text for _, text in found()) == ["gesoncken", "opstant", "vertrocken"]
    assert Run("r").manifest["complete"]


def test_a_copy_of_an_input_is_pointed_out(volumes):
    assert "copy" not in run("tag", "v1", "v2", "--run", "r").stderr
    shutil.make_archive("packed", "gztar", "v1")
    assert "packed.tar.gz looks like a copy of v1" in run("tag", "packed.tar.gz", "--run", "r").stderr


def test_a_second_table_replaces_only_the_columns_that_it_has(volumes):
    for name, rows in {"1": "year,place\nv1,1650,Banda", "2": "author\nv1,Coen", "3": "place\nv1,Ambon"}.items():
        run("tag", "v1", "--run", "r", "--metadata", write(volumes / f"{name}.csv", f"folder,{rows}"))
    assert table(run("search", "r")).select("date_start", "author", "place").rows() == [("1650-01-01", "Coen", "Ambon")]


def test_a_document_can_be_asked_for_by_its_input(volumes):
    run("tag", "v1", "v2", "--run", "r")
    assert table(run("search", "r", "--document", "v1/"))["text"].to_list() == ["vertrocken"]
