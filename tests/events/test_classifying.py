from support import SAMPLE, run, table


def test_without_a_model_mentions_label_the_pages():
    found = table(run("classify", SAMPLE / "journal.txt", "--unit", "page", "-t", "Sinking", "-t", "Uprising"))
    assert found.select("page", "label", "score").rows() == [
        ("sample_0001", "Uprising", "0.5"),
        ("sample_0002", "Sinking", "0.5"),
    ]
