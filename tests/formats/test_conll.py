import pytest

from support import write
from voorval.gold import read_annotated

UNIVERSAL = "\t_" * 7
LAYOUTS = {
    "two columns": "Naar O\nStraat B-LOC\nSunda I-LOC\n",
    "CoNLL-2003": "-DOCSTART- -X- O O\n\nNaar IN B-PP O\nStraat NN B-NP B-LOC\nSunda NN I-NP I-LOC\n",
    "chunks last": "Naar\tO\tB-PP\nStraat\tB-LOC\tB-NP\nSunda\tI-LOC\tI-NP\n",
    "no prefixes": "word\tpos\ttag\nNaar\tIN\tO\nStraat\tNN\tLOC\nSunda\tNN\tLOC\n",
    "numbered": "#\tbron\t[1661]\n1\tNaar\tO\tO\n2\tStraat\tB-LOC\tO\n3\tSunda\tI-LOC\tO\n",
    "another layer before": "Naar\tB-Going\tO\t\nStraat\tO\tB-LOC\t\nSunda\tO\tI-LOC\t\n",
    "HIPE": "TOKEN\tNE-COARSE-LIT\tNE-FINE-LIT\tNEL-LIT\tMISC\n"
    + "# hipe2022:note = lang\n" * 50
    + "Naar\tO\tO\t_\t_\nStraat\tB-LOC\tB-LOC.water\tQ1\t_\nSunda\tI-LOC\tI-LOC.water\tQ1\tEndOfSentence\n",
    "CoNLL-U": f"# text = Naar Straat Sunda\n1-2\tNaar{UNIVERSAL}\t_\n1\tNa{UNIVERSAL}\t_\n2\tar{UNIVERSAL}\t_\n"
    f"2.1\tde{UNIVERSAL}\t_\n3\tStraat{UNIVERSAL}\tNE=B-LOC\n4\tSunda{UNIVERSAL}\tSpaceAfter=No|NE=I-LOC\n",
    "CoNLL-U Plus": "# global.columns = ID FORM NE UPOS\n1\tNaar\tO\tADP\n2\tStraat\tB-LOC\tN\n3\tSunda\tI-LOC\tN\n",
}


def spans_in(path):
    (annotated,) = read_annotated(path)
    return annotated.document.text, [(mention.text, mention.label) for mention in annotated.mentions]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["a.conll", "a.tsv"])
def test_every_layout_gives_the_same(tmp_path, layout, name):
    content = LAYOUTS[layout].replace("\tLOC", "\tLOC" if name == "a.conll" else "\tI-LOC")
    assert spans_in(write(tmp_path / name, content)) == ("Naar Straat Sunda", [("Straat Sunda", "LOC")])


def test_ontonotes(tmp_path):
    words = [("Naar", "*"), ("Straat", "(LOC*"), ("Sunda", "*)")]
    rows = "".join(f"a 0 {n} {word} N * - - - - {tag} -\n" for n, (word, tag) in enumerate(words))
    path = write(tmp_path / "a.v4_gold_conll", f"#begin document (a); part 000\n{rows}\n#end document\n")
    assert spans_in(path) == ("Naar Straat Sunda", [("Straat Sunda", "LOC")])


def test_levels_of_nesting_are_all_read(tmp_path):
    path = write(tmp_path / "a.tsv", "De\tO\tO\nvorst\tB-PER\tO\nvan\tI-PER\tO\nBali\tI-PER\tB-LOC\n#\tO\tO\n")
    assert spans_in(path) == ("De vorst van Bali #", [("vorst van Bali", "PER"), ("Bali", "LOC")])


def test_a_blank_tag_is_none_unless_the_file_writes_o_for_that(tmp_path):
    assert spans_in(write(tmp_path / "a.conll", "Naar\t\nBali\tB-LOC\n"))[1] == [("Bali", "LOC")]
    assert spans_in(write(tmp_path / "b.conll", "Van\t\nhet\tO\nfort\tB-LOC\n"))[1] == [("Van", ""), ("fort", "LOC")]


def test_the_tag_may_come_first(tmp_path):
    assert spans_in(write(tmp_path / "a.conll", "O\tNaar\nB-LOC\tBali\n")) == ("Naar Bali", [("Bali", "LOC")])
