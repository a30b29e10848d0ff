import threading

import openpyxl
import pytest

from invented import LEXICON
from support import sheet, write
from voorval.errors import VoorvalError
from voorval.expand import Suggestion, apply, decide
from voorval.lexicon import Lexicon, Ontology

SHEET = "form;label;decision;seed;action\nvertrek;Leaving;Yes;weg;\n'=geëxec;Leaving;killing;;\nnee;Leaving;n;;\nfout;Leaving;Y;;remove\n"


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        (
            'Titel\r\n\r\ntokens;label;upperclass_1\r\n"weg;  heen";Leaving;x\r\n"fout; af";Leaving;\r\n"één";Trade;',
            'Titel\r\n\r\ntokens;label;upperclass_1\r\n"weg;  heen; vertrek";Leaving;x\r\naf;Leaving;\r\n"één";Trade;\r\n\'=geëxec;Killing;Attacking\r\n',
            "cp1252",
        ),
        (
            "label,form\nLeaving,weg\nLeaving,fout\n\n",
            "label,form\nLeaving,weg\nLeaving,vertrek\nKilling,'=geëxec\n\n",
            "utf-8-sig",
        ),
    ],
)
def test_apply_keeps_the_layout(tmp_path, before, after, encoding):
    lexicon = write(tmp_path / "l.csv", before.encode(encoding))
    done = apply(write(tmp_path / "s.csv", SHEET), lexicon)
    assert lexicon.read_bytes() == after.encode(encoding)
    assert (done.added, done.removed, done.rejected) == (2, 1, 1)
    assert ("=geëxec", "Killing") in Lexicon.load(lexicon).distinct


def test_apply_to_a_workbook_and_with_a_bad_decision(tmp_path):
    apply(write(tmp_path / "s.csv", SHEET), tmp_path / "l.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "l.xlsx").active["A3"]
    assert (cell.value, cell.data_type) == ("=geëxec", "s")
    lexicon = write(tmp_path / "l.csv", LEXICON)
    with pytest.raises(VoorvalError, match="row 4: unknown decision 'acept'. Did you mean 'accept'"):  # noqa: RUF043
        apply(write(tmp_path / "s.csv", SHEET.replace(";n;", ";acept;")), lexicon)
    assert lexicon.read_text() == LEXICON


def test_decisions_made_at_once_are_all_kept(tmp_path):
    path = write(tmp_path / "s.csv", "form,label,decision\n" + "".join(f"w{n},X,\n" for n in range(12)))
    threads = [
        threading.Thread(target=decide, args=(path, [Suggestion(f"w{n}", "X", "accept")], Ontology()))
        for n in range(12)
    ]
    for action in ("start", "join"):
        for thread in threads:
            getattr(thread, action)()
    assert sheet(path)["decision"].to_list() == ["accept"] * 12
