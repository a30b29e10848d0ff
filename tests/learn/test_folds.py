from voorval.document import Annotated, Document, Mention
from voorval.learn.folds import across_documents


def test_an_encoder_is_calibrated_on_a_part_of_every_document():
    lines = "Het schip is vertrocken.\n\n" * 16
    gold = [Annotated(Document(name, lines), (Mention(38, 48, "vertrocken", "Leaving"),)) for name in "abc"]
    ((rest, held),) = across_documents(gold, 8)
    assert [piece.document.id[0] for piece in held] == list("abc")
    assert len(rest) == 21
