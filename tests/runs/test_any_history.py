"""Whatever happened to a run and its inputs, tagging again gives the tables of a fresh run."""

import os
import random
import shutil
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from unittest.mock import patch

import polars as pl
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from polars.testing import assert_frame_equal

from support import tagger_of, write, zipped
from voorval.corpus import Job, tag
from voorval.corpus.metadata import Metadata
from voorval.errors import VoorvalError
from voorval.runs import Run, search, stats
from voorval.runs.folder import RunFolder
from voorval.runs.write import tag_run

TAGGER = tagger_of(("vertrocken", "Leaving"), ("opstant", "Uprising"))
VOLUMES = st.sampled_from(["v1", "v2", "v3"])
NAMES = st.sampled_from([*(f"{n}.txt" for n in range(6)), "a/1.txt", "rows.csv", "pages.zip", "bad.xml", "long.txt"])
SEEDS = st.integers(0, 5)
JOBS = st.integers(1, 3).flatmap(lambda jobs: st.tuples(st.integers(1, jobs), st.just(jobs)))


def content_of(name, seed):
    rng = random.Random(f"{name} {seed}")

    def page():
        return " ".join(rng.choices(["vertrocken", "opstant", "stil\n"], k=rng.randrange(9)))

    if name == "rows.csv":
        return "id,text\n" + "".join(f'{rng.randrange(4)}.txt,"{page()}"\n' for _ in range(4))
    if name == "pages.zip":
        return zipped({f"{n}.txt": page() for n in range(seed + 1)})
    if name == "long.txt" and seed < 3:
        return "".join(f"#+ p{n}.xml\n{page()}{'.' * 200_000}\n" for n in range(11 + seed))
    return "<PcGts>" if name == "bad.xml" else page()


class Killed(BaseException):
    pass


@contextmanager
def killed_after(changes):
    """From that change to the disk on, none goes through: not even those that would tidy up."""
    made = count()

    def dying(real):
        def change(*arguments, **options):
            if next(made) >= changes:
                raise Killed
            return real(*arguments, **options)

        return change

    with patch("os.replace", dying(os.replace)), patch.object(Path, "unlink", dying(Path.unlink)), suppress(Killed):
        yield


def tables_of(folder):
    run = Run(folder)
    return [
        pl.read_parquet(sorted((folder / "mentions").iterdir())),
        search(run),
        stats(run, by=["year", "type"]),
        run.stored.scan("texts", run.stored.parts).drop("at").collect(),
        search(run, text="stil", near="opstant"),
        run.documents(),
    ]


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.run = self.folder / "run"
        self.clock = count(1)
        self.added = ["v1"]
        self.unmounted = None
        self.metadata = Metadata.load([write(self.folder / "m.csv", "folder,year\nv1,1650\nv2,1660\nv3,1670")])
        # A few files a shard and a part, so that a small archive has many.
        self.sizes = [
            patch("voorval.corpus.shards.SHARD_SIZE", 10_000),
            patch("voorval.runs.settling._LARGEST_PART", 5000),
        ]
        for size in self.sizes:
            size.start()

    def tag(self, volumes, folder=None, **options):
        paths = [self.folder / volume for volume in volumes]
        return tag_run(paths, folder or self.run, Job(TAGGER), on_notice=lambda notice: None, **options)

    @initialize(jobs=JOBS)
    def start(self, jobs):
        for volume in ("v1", "v2", "v3"):
            # An input that is empty counts as out of reach, so this one is never removed.
            write(self.folder / volume / "title.txt", f"{volume} vertrocken")
            for name in ("0.txt", "2.txt", "4.txt", "rows.csv"):
                self.save_a_file(volume, name, int(volume[1]))
        self.tag(["v1"], metadata=self.metadata, shard=jobs)

    @precondition(lambda self: not self.unmounted)
    @rule(volume=VOLUMES, name=NAMES, seed=SEEDS)
    def save_a_file(self, volume, name, seed):
        time = next(self.clock)
        os.utime(write(self.folder / volume / name, content_of(name, seed)), (time, time))

    @precondition(lambda self: not self.unmounted)
    @rule(volume=VOLUMES, name=NAMES)
    def remove_a_file(self, volume, name):
        (self.folder / volume / name).unlink(missing_ok=True)
        with suppress(OSError):
            (self.folder / volume / "a").rmdir()

    @rule(volume=VOLUMES, job=JOBS)
    def tag_a_share(self, volume, job):
        if volume != self.unmounted:
            self.added += [volume] if volume not in self.added else []
            self.tag([volume], shard=job)
            if RunFolder(self.run).manifest()["complete"]:
                self.compare()

    @rule(job=JOBS, changes=st.integers(0, 40))
    def get_killed(self, job, changes):
        with killed_after(changes):
            self.tag([], shard=job)

    @rule(which=st.integers(0, 99), how=st.sampled_from(["lose", "cut", "flip"]))
    def damage_a_file(self, which, how):
        # In the manifest's order, since the files' names are random.
        folder = RunFolder(self.run)
        parts = folder.files(part["id"] for part in folder.manifest()["parts"])
        files = [path for own in parts.values() for path in own.values() if path.exists()]
        if catalogue := folder.manifest()["catalogue"]:
            files += [path for file in catalogue["files"].values() for path in self.run.glob(file["name"])]
        if files:
            path = files[which % len(files)]
            data = path.read_bytes()
            path.unlink()
            if how != "lose":
                write(path, data[:50] if how == "cut" else data[:20] + bytes([data[20] + 1 & 255]) + data[21:])

    @precondition(lambda self: len(self.added) > 1 and not self.unmounted)
    @rule()
    def forget_an_input(self):
        self.tag([], forget=self.folder / self.added.pop(0))
        self.compare()

    @rule(volume=VOLUMES)
    def unmount_or_mount(self, volume):
        if self.unmounted:
            (self.folder / self.unmounted).rmdir()
            (self.folder / "disk").rename(self.folder / self.unmounted)
            self.unmounted = None
        else:
            (self.folder / volume).rename(self.folder / "disk")
            (self.folder / volume).mkdir()
            self.unmounted = volume

    @invariant()
    def no_reader_sees_a_mention_twice(self):
        try:
            found = search(Run(self.run))
        except VoorvalError as error:
            assert "Run its `voorval tag` command again" in str(error)
        else:
            assert not found.select("document", "start").is_duplicated().any()

    def compare(self):
        if self.unmounted in self.added:
            return
        shutil.rmtree(fresh := self.folder / "fresh", ignore_errors=True)
        self.tag(self.added, fresh, metadata=self.metadata)
        for own, expected in zip(tables_of(self.run), tables_of(fresh), strict=True):
            assert_frame_equal(own, expected)
        plain = tag([self.folder / volume for volume in self.added], TAGGER, on_notice=lambda notice: None, workers=1)
        assert_frame_equal(tables_of(fresh)[0], plain)
        assert Run(self.run).manifest["failures"] == Run(fresh).manifest["failures"]

    def teardown(self):
        try:
            if self.run.exists():
                if self.unmounted:
                    self.unmount_or_mount(self.unmounted)
                self.tag([])
                assert Run(self.run).manifest["complete"]
                self.compare()
                # Six files a part, three of the catalogue, the metadata and the manifest.
                kept = len(list(self.run.rglob("*.*"))) - len(list(self.run.glob(".*lock")))
                assert kept == 6 * len(Run(self.run).stored.parts) + 5
        finally:
            for size in self.sizes:
                size.stop()
            shutil.rmtree(self.folder)


TestAnyHistory = History.TestCase
TestAnyHistory.settings = settings(
    max_examples=settings().max_examples // 5, stateful_step_count=25, suppress_health_check=list(HealthCheck)
)
