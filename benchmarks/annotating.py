"""Times `voorval export` beside a dkpro-cassis script, and `voorval evaluate`."""

import shutil
import sys
from pathlib import Path

from harness import VOORVAL, built, main, peak_memory, race


def export(options):
    globalise = options.data / "globalise"
    paths = sorted(globalise.glob("entities/*.xmi"))
    for copies in (1, 10):
        files = [(f"{copy}_{path.name}", path.read_bytes()) for copy in range(copies) for path in paths]
        folder = built(options.work / f"xmi{copies}", files.__iter__)
        peer = [sys.executable, Path(__file__).with_name("cassis_peer.py"), options.release1]
        commands = {
            "voorval": [
                *VOORVAL,
                "export",
                folder,
                "-l",
                options.release1,
                "--format",
                "xmi",
                "-o",
                options.work / "a",
            ],
            "cassis": [*peer, globalise / "TypeSystem.xml", folder, options.work / "b"],
        }
        ours, theirs = race(commands, options.repeats).values()
        print(f"Export {len(files)} XMI files: {ours:.2f} s; dkpro-cassis {theirs:.2f} s; {theirs / ours:.1f}x")


def export_memory(options):
    shutil.rmtree(output := options.work / "1105", ignore_errors=True)
    command = [*VOORVAL, "export", options.data / "corpus/inventories/1105.txt", "--format", "xmi", "-o", output]
    print("Export inventory 1105 to XMI: {:.1f} s, {:.0f} MB".format(*peak_memory(command)))


def evaluate(options):
    command = [*VOORVAL, "evaluate", options.data / "globalise/events/train", "-l", options.release1]
    print(f"Evaluate 20 documents: {race({'': command}, options.repeats)['']:.2f} s")


if __name__ == "__main__":
    main(__doc__, [export, export_memory, evaluate])
