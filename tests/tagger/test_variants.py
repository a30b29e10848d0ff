from support import DATA, RELEASE_1, needs_data
from voorval.annotations import read_annotated
from voorval.evaluate import evaluate
from voorval.lexicon import Entry, Lexicon
from voorval.spelling.variants import Rules
from voorval.tagger import LexiconTagger
from voorval.tagger.variants import VariantTagger


def test_variants_are_marked_and_leave_listed_words_alone():
    entries = [
        Entry("vertrocken", "Leaving"),
        Entry("kopen", "Buying"),
        Entry("gelegen", "BeingAtAPlace", exclusions=("veel gelegen",)),
    ]
    found = VariantTagger(Lexicon(entries)).tag(
        "Vertrokken, vertrocken, tever-\ntroken vertroeken; coopen koppen; veel gelegen"
    )
    assert [(m.text, m.form, m.source, m.score is not None) for m in found] == [
        ("Vertrokken", "vertrocken", "variant", True),
        ("vertrocken", "vertrocken", "lexicon", False),
        ("vertroeken", "vertrocken", "variant", True),
        ("coopen", "kopen", "variant", True),
    ]
    english = VariantTagger(Lexicon([Entry("arrived", "Arriving")]), Rules.load("english"))
    assert [m.text for m in english.tag("he arriued or arryved in arrears")] == ["arriued", "arryved"]


@needs_data
def test_variants_and_the_bundled_lexicon_find_more():
    gold = read_annotated(DATA / "globalise/events/train")
    release = Lexicon.load(RELEASE_1)
    plain, varied = (evaluate(gold, tagger(release)).score() for tagger in (LexiconTagger, VariantTagger))
    assert varied["recall"] >= 1.2 * plain["recall"] and varied["precision"] >= plain["precision"] - 0.05
    set_aside = [a for a in gold if a.document.id.split("_")[2] in ("1139", "1161", "2545", "3211")]
    ours, theirs = evaluate(set_aside).score(), evaluate(set_aside, LexiconTagger(release)).score()
    assert ours["recall"] >= 2 * theirs["recall"] and ours["precision"] >= 0.7
