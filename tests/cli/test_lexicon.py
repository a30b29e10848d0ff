from support import run, table, write


def test_show_diff_and_query(tmp_path):
    old = write(tmp_path / "old.csv", "tokens,label\nopstant; oproer,Uprising\nmuijterij,Mutiny\nweg,Leaving")
    new = write(tmp_path / "new.csv", "form,label\nOpstant,Uprising\noproer,Riot\nmuijterij,Mutiny\nkoop,Buying")
    changes = table(run("lexicon", "diff", old, new)).select("change", "form").rows()
    assert changes == [("added", "koop"), ("changed", "oproer"), ("removed", "weg")]
    query, link = run("lexicon", "query", "Uprising", "-l", old).stdout.splitlines()
    assert query == '"opstant" OR "oproer" OR "muijterij"'
    assert link.endswith("=%22opstant%22%20OR%20%22oproer%22%20OR%20%22muijterij%22")
    assert "isOfType: muijterij" in run("lexicon", "show", old, "-t", "Uprising").stdout
    assert "Did you mean 'Uprising'?" in run("lexicon", "query", "Uprsing", status=2).stderr
