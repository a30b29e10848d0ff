"""Explore, Judge, Read, Try and Events in real browsers."""

import io
import shutil

import polars as pl
import pytest

import browsers
from support import needs, run, sheet, write

pytestmark = needs("starlette", "uvicorn", "httpx", "playwright", "chromium", "marionette_driver", browsers.FIREFOX)
LEXICON = "form,label\nopstant,Uprising\ngesoncken,Sinking\n"
FILLER = "ende soo is het volck weder aen boort gevaren met de ladinge, "
WRECKS = [
    "de Sperwer van Quast is voor Timor gesoncken",
    "op het rif gesoncken met peper",
    "een jonck vol zijde, gesoncken",
]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    for day in range(1, 31):
        place = ["Mattaram", "Mataram", "Ambon"][day % 3]
        write(folder / "in" / "dagh" / f"page{day}.txt", f"{day} Meij In {place} {FILLER} een opstant.")
    write(folder / "in" / "dagh" / "kopie" / "page1.txt", "opstant opstant")
    write(folder / "in" / "brief; kopie [2].txt", "opstant")
    pages = [*WRECKS, *[f"opstant {FILLER}"] * 500]
    write(folder / "in" / "inv.txt", "".join(f"#+ inv_{n:04}.xml\n{page}\n" for n, page in enumerate(pages, 1)))
    dates = write(folder / "m.csv", "file,year\ndagh,1661\ninv,1650")
    run("tag", folder / "in", "-l", write(folder / "l.csv", LEXICON), "--metadata", dates, "--run", folder / "run")
    return folder


@pytest.fixture(scope="module")
def server(made):
    started = browsers.Server(made / "run", "--link", "https://example.org/{volume}/{number}")
    yield started
    started.stop()


@pytest.fixture
def go(tab, server, made):
    yield lambda address: tab.go(server.address + address)
    tab.go("about:blank")
    shutil.rmtree(made / "run" / "events", ignore_errors=True)
    for name in ("verdicts.csv", "corrections.csv"):
        (made / "run" / name).unlink(missing_ok=True)


def fetched(server, address):
    import httpx

    return httpx.get(server.address + address)


def fill(tab, selector, text):
    tab.evaluate(f"(document.querySelector({selector!r}).value = '', 0)")
    tab.click(selector)
    tab.type(text)


def test_spellings_are_shown_marked_and_dropped(tab, go):
    go("/explore?type=Uprising&near=Mataram;Java")
    tab.expect("#spellings a", "mataram 10", "mattaram 10")
    assert (
        len(tab.texts(".concordance b.near")) == 20 and tab.texts(".concordance cite")[0] == "dagh, page1, 1661-05-01"
    )
    tab.expect(".warning", "Nowhere in the run: Java")
    tab.click("#spellings a")
    tab.expect("h1", "Uprising, near Mataram or Java, without mataram")
    tab.expect("details[open] [name=without]", "mataram")
    tab.expect("#peaks td.words", "opstant 10")


def test_back_shows_the_filters_of_the_results(tab, go):
    go("/explore?type=Uprising&near=Ambon")
    fill(tab, "[name=near]", "Mataram\n")
    tab.expect("h1", "near Mataram")
    tab.back()
    tab.expect("h1", "near Ambon")
    tab.expect("[name=near]", "Ambon", "")


def test_slips_keep_the_form_and_say_what_to_do(tab, go):
    go("/explore?type=Shipwreck&near=Timor")
    tab.expect(".trouble", "Did you mean 'Sinking'")
    tab.expect("[name=near]", "Timor", "")
    go("/explore?from=0000s")
    tab.expect(".trouble", "is not a date")
    go("/explore?page=99")
    tab.expect(".pager span", "Page 11 of 11")
    go("/explore?by=week")
    tab.expect(".timeline", "could not be counted")


def test_judging_by_keyboard_corrects_the_timeline(tab, go, made):
    go("/judge?type=Uprising&from=1661")
    tab.expect(".judging li:focus cite", "1661")
    tab.type("yyyyyyyyn" + "nu" + "ca note\n" + "tRiot\n" + "y")
    tab.expect("#progress", "10 of 11 judged at random are right")
    log = sheet(made / "run" / "verdicts.csv")
    assert log.select("verdict", "note").rows()[-4:] == [
        ("wrong", None),
        ("undo", None),
        ("Riot", "a note"),
        ("right", None),
    ]
    tab.reload()
    tab.expect(".judging li", *[""] * 21)
    go("/explore?type=Uprising&from=1661&by=month")
    tab.expect(".timeline h2", "Right mentions")


def test_a_verdict_that_is_not_saved_says_so(tab, go):
    go("/judge?type=Sinking")
    tab.expect(".judging li:focus cite", "inv")
    tab.type("tNonsense\n")
    tab.expect(".judging li:first-child .trouble", "Not saved. 'Nonsense' is no verdict")


def test_read_opens_on_volumes_and_jumps(tab, go):
    go("/read?name=1650")
    tab.expect("tbody td:not(.figure)", "inv", "1650")
    tab.click("tbody a")
    fill(tab, "[name=scan]", "500\n")
    tab.expect("h1", "inv, scan 500, 1650")
    assert tab.evaluate("document.querySelector('.downloads a').href") == "https://example.org/inv/500"
    go("/read?day=9 Meij 1661")
    tab.click("[rel=next]")
    tab.expect("h1", "dagh, page10, 1661-05-10")
    fill(tab, "[name=day]", "1700\n")
    tab.expect(".trouble", "has no text of 1700")


@pytest.mark.parametrize(("document", "at"), [("dagh/page1.txt", 0), ("brief; kopie [2].txt", 0), ("inv.txt", 4000)])
def test_a_pages_download_has_just_its_mentions(server, document, at):
    rows = pl.read_csv(io.BytesIO(fetched(server, f"/read/mentions.csv?document={document}&at={at}").content))
    assert rows["document"].to_list() == [document] and "l.csv" in rows["lexicon"][0]


def test_a_chart_is_a_download_and_no_address_reads_a_file(server, made):
    assert fetched(server, "/explore/timeline.png").headers["content-disposition"].startswith("attachment")
    page = fetched(server, f"/explore?near=@{made / 'l.csv'}&text={made / 'l.csv'}").text
    assert "gesoncken" not in page


def test_try_takes_several_files_under_their_names_and_forgets_them(tab, go):
    go("/try")
    drop = """(() => {
        const dataTransfer = new DataTransfer();
        for (const name of ["brief één.txt", "b&c.txt"]) dataTransfer.items.add(new File([CONTENT], name));
        document.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
    })()"""
    tab.evaluate(drop.replace("CONTENT", "new Uint8Array(17 << 20)"))
    tab.expect("#status", "That is over 32 MB")
    tab.evaluate(drop.replace("CONTENT", "'een opstant'"))
    tab.expect("article h3", "brief één.txt", "b&c.txt")
    tab.back()
    tab.expect("article h3")
    tab.evaluate("(document.querySelector('textarea').value = '#+ scan_1.xml\\nis gesoncken', 0)")
    tab.click("#try button")
    tab.expect("mark", "gesoncken")
    assert tab.texts(".transcription") == ["is gesoncken"]


def test_events_are_gathered_merged_corrected_and_split(tab, go):
    go("/events")
    fill(tab, "#gather input", "Sinking\n")
    tab.expect(".events li", "Sperwer", "", "")
    for number in (1, 2):
        tab.click(f".events [value='{number}']")
    tab.click("[value=merge]")
    tab.expect(".reports cite", "inv, scan 1, 1650", "inv, scan 2, 1650")
    fill(tab, "[name=place]", "<Solor>\n")
    tab.expect("h1", "<Solor>")
    tab.click("[name=report][value='2']")
    tab.click("[value=split]")
    tab.expect(".reports cite", "scan 1")
    tab.click(".reports a")
    tab.expect("mark.chosen", "gesoncken")
    go("/events?place=solor")
    fill(tab, "[name=place]", "Timor\n")
    tab.expect(".empty", "No event fits")
    tab.back()
    tab.expect(".events li", "<Solor>")
    tab.expect("[name=place]", "solor")


def test_on_a_phone(tab, go, made):
    run("cluster", made / "run", "-t", "Sinking")
    tab.resize(380, 700)
    try:
        for address in (
            "/explore?near=Mataram",
            "/judge",
            "/events",
            "/events/1",
            "/read?volume=dagh",
            "/read",
            "/read?document=inv.txt",
        ):
            go(address)
            widest = "Math.max(...[...document.querySelectorAll('html, main, main > div')].map(e => e.scrollWidth - e.clientWidth))"
            assert tab.evaluate(widest) <= 0, address
        tab.click("mark")
        tab.expect("#detail.filled h3", "Sinking")
        tab.click("#close")
        tab.expect("#detail.filled")
    finally:
        tab.resize(1280, 800)
