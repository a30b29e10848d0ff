"""Curate and Read in real browsers. The second curator is a plain client."""

import time

import pytest

import browsers
from support import needs, run, sheet, write
from voorval.lexicon import Lexicon

pytestmark = needs("starlette", "uvicorn", "httpx", "playwright", "chromium", "marionette_driver", browsers.FIREFOX)
LEXICON = "form,label\nvertrocken,Leaving\nvergaen,Sinking\n"
TEXT = "Het jacht is vertrocken, de fluijt weggeseylt. " + "Het wrack is vergaen. Van honger vergaen zij. " * 3
TYPES = ["Leaving", "Arriving", "Buying"]
HEADER = "form,label,decision,spellings,neighbours\n"
ROWS = [f"w{n},{TYPES[n % 3]},,{'wa; wb' * (n == 0)},{'schip 30%; zee 9%' * (n == 0)}\n" for n in range(120)]


class Server(browsers.Server):
    def decide_as_ben(self, word, decision, seen=0):
        import httpx

        row = {"words": [word], "label": "Arriving", "action": "add", "suggested": f"{word}: Arriving", "seen": seen}
        reply = httpx.post(
            f"{self.address}/curate/decide", json=[row | {"decision": decision}], cookies={"voorval_curator": "ben"}
        )
        return reply.raise_for_status()


@pytest.fixture
def serve(here, tab):
    write(here / "suggestions.csv", HEADER + "".join(ROWS))
    servers = []

    def start(*options, at="/curate"):
        servers.append(Server(*options))
        tab.go(servers[-1].entrance)
        tab.evaluate("document.cookie = 'voorval_curator=; path=/; max-age=0'")
        tab.go(servers[-1].address + at)
        return servers[-1]

    yield start
    tab.go("about:blank")
    for server in servers:
        server.stop()


@pytest.fixture
def server(here, serve):
    return serve("-l", write(here / "l.csv", LEXICON), "--curator", "anna")


def logged(*columns):
    return sheet("l.decisions.csv").select("form", "decision", *columns).rows()


def test_reload_and_back_show_each_word_with_its_own_label_and_decision(tab, server):
    tab.type("lVoyage\nn")
    tab.expect("#counts", "118 open · 1 accepted · 1 rejected")
    tab.evaluate("scrollTo(0, 3000)")
    tab.reload()
    assert tab.texts(".label")[:3] == ["Buying", "Leaving", "Arriving"]
    assert tab.evaluate("document.activeElement.getBoundingClientRect().top > 0")
    tab.type("y")
    tab.expect("[data-decision=accept] h3", "w2 ✓ accepted as Buying by anna")
    tab.go(f"{server.address}/try")
    tab.back()
    tab.expect("#counts", "117 open")
    tab.expect("[data-decision=''][data-row*='\"w2\"']")
    assert logged("label") == [("w0", "accept", "Voyage"), ("w1", "reject", "Arriving"), ("w2", "accept", "Buying")]


def test_the_next_page_skips_nothing_and_the_last_card_keeps_its_decision(tab, server):
    tab.type("n" * 50 + "yy")
    tab.expect("#counts", "70 open · 0 accepted · 50 rejected")
    tab.click("[rel=next]")
    tab.expect("li:first-child h3", "w50")


def test_accepting_all_asks_and_takes_only_what_is_shown(tab, server):
    tab.answer(None)
    tab.click("#accept-all")
    tab.answer("yes")
    tab.click("#accept-all")
    tab.click("#accept-all")
    tab.expect("#counts", "70 open · 50 accepted")
    assert len(tab.evaluate("asked")) == 1
    tab.click("#undo")
    tab.expect("#counts", "120 open")


def test_a_failed_save_stays_on_its_card_and_is_not_undone(tab, server):
    tab.type("y")
    tab.expect("#counts", "1 accepted")
    server.stop()
    tab.type("n")
    tab.expect("li:focus .trouble", "Not saved")
    server.start()
    time.sleep(1)
    tab.type("nu")
    tab.expect("#status", "Undid 1")
    assert logged() == [("w0", "accept"), ("w1", "reject"), ("w1", "undo")]


def test_two_curators(tab, server):
    server.decide_as_ben("w1", "reject")
    tab.click("li:nth-child(2) [data-decide=accept]")
    tab.expect(".trouble:not(:empty)", "ben rejected 'w1'")
    tab.expect("[data-decision=reject] h3", "rejected by ben")
    tab.click(".trouble button")
    tab.expect("[data-decision=accept] h3", "by anna")
    server.decide_as_ben("w1", "reject", seen=2)
    tab.expect("[data-decision=reject] h3", "rejected by ben")
    tab.click("#undo")
    tab.expect(".trouble:not(:empty)", "ben rejected 'w1'")
    assert logged("curator") == [("w1", "reject", "ben"), ("w1", "accept", "anna"), ("w1", "reject", "ben")]


def test_a_shared_server_asks_for_a_name(tab, serve, here):
    serve("-l", write(here / "l.csv", LEXICON), "--token", "t" * 20)
    tab.answer("Zoë")
    tab.type("yy")
    tab.expect("#counts", "2 accepted")
    assert len(tab.evaluate("asked")) == 1 and {row[2] for row in logged("curator")} == {"Zoë"}


def test_the_keys_work_again_once_a_name_is_entered(tab, server):
    tab.click("#curator")
    tab.type("x\nn")
    tab.expect("#counts", "1 rejected")
    assert "x" in logged("curator")[0][2]


def test_escape_a_slip_in_a_type_a_struck_spelling_and_a_neighbour(tab, server):
    tab.type("lVoyage")
    tab.escape()
    tab.expect("li:focus .label", "Leaving")
    tab.answer(None)
    tab.type("lGivng\n")
    tab.expect("li:focus .trouble", "Did you mean 'Giving'")
    tab.escape()
    time.sleep(1)
    tab.escape()
    for selector in ("[value=w0]", "[data-neighbour=schip]", "[data-neighbour=zee]", "[data-neighbour=zee]"):
        tab.click(selector)
    tab.click("[data-decide=accept]")
    tab.expect("#counts", "1 accepted")
    tab.click("a.button")
    tab.expect("td:nth-child(2)", "wa", "wb")
    tab.click("#apply")
    tab.expect("#applied", "2 added")
    assert Lexicon.load("l.csv").distinct["wb", "Leaving"].conditions[1:3] == (("schip",), ("zee",))


def test_from_reading_to_an_updated_run(tab, serve, here):
    run("tag", write(here / "a.txt", TEXT), "-l", write(here / "l.csv", LEXICON), "--run", "run")
    server = serve("run", at="/read?document=a.txt")
    tab.answer("yes")
    tab.evaluate("document.querySelector('mark').focus()")
    tab.type("\n")
    tab.expect("#detail :focus", "All of this type")
    for undo in (True, False):
        tab.click("mark")
        tab.click("[data-remove]")
        tab.expect("[data-change=lost]", "vertrocken")
        if undo:
            tab.click("#undo")
            tab.expect("[data-change=lost]")
    tab.click("#add-word [name=form]")
    tab.type("weggeseylt.")
    tab.click("#add-word [name=label]")
    tab.type("leaving")
    tab.click("#add-word button")
    tab.expect("[data-change=gained]", "weggeseylt")

    tab.go(f"{server.address}/curate/entry?form=vergaen&label=Sinking")
    tab.click(".not_near")
    tab.type("honger")
    tab.click(".within")
    tab.type("1\n")
    tab.expect(".verdict", "accepted")
    tab.click("a.button")
    tab.click("#apply")
    tab.expect("#applied", "1 added, 1 removed, 1 changed")
    tab.click("#behind button")
    tab.expect("tbody tr", "vergaen 3", "weggeseylt 1vertrocken 1")
    tab.go(f"{server.address}/read?document=a.txt")
    tab.expect("#behind, [data-change]")
    tab.expect("mark", "weggeseylt", *["vergaen"] * 3)


def test_the_bundled_lexicon_is_copied_with_the_decisions_so_far(tab, serve):
    serve()
    tab.type("y")
    tab.expect("#counts", "1 accepted")
    tab.click("a.button")
    tab.click("main button")
    tab.expect("td:nth-child(2)", "w0", "wa", "wb")
    serve(at="/curate/apply")
    tab.expect("h1", "Changes to lexicon.csv")
    tab.click("#apply")
    tab.expect("#applied", "3 added")
    assert len(Lexicon.load("lexicon.csv")) == len(Lexicon.load()) + 3
