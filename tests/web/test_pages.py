import codecs
import html
import io
import re
import shutil
import socket
import subprocess
from urllib.parse import quote

import polars as pl
import pytest

from invented import WRECKS
from support import COMMAND, SAMPLE, needs, run, write
from voorval.learn.recipe import Recipe

pytestmark = needs("starlette", "httpx", "uvicorn")
HOSTILE = "<script>document.title='owned'</script> de rebellen <img src=x onerror=alert(1)>"
LEXICON = "form,label\nvertrocken,Leaving\narriveert,Arriving\nrebellen,Uprising\nopstant,Uprising\ngesoncken,Sinking\n"
SHEET = "form,label,decision,kind,score\nvertrek,Leaving,,inflection,0.9\nrebel,Uprising,,inflection,0.8\nzee,Leaving,,synonym,0.2\nwind,Leaving,,synonym,0.1\n"


@pytest.fixture
def project(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "in")
    write(tmp_path / "in" / "a&b #1.txt", HOSTILE)
    write(tmp_path / "in" / "long.txt", "stil " * 5000 + "vertrocken")
    for name, text in WRECKS.items():
        write(tmp_path / "in" / f"{name}.txt", text)
    dates = write(tmp_path / "m.csv", "id,date\njournal,1650\npage,1661\nletter,1661")
    run(
        "tag", tmp_path / "in", "-l", write(tmp_path / "l.csv", LEXICON), "--metadata", dates, "--run", tmp_path / "run"
    )
    run("cluster", tmp_path / "run", "-t", "Sinking")
    write(tmp_path / "s.csv", SHEET)
    return tmp_path


def client_for(project, with_run=True, **options):
    from starlette.testclient import TestClient

    from voorval.web.app import create_app
    from voorval.web.site import Site

    site = Site(Recipe([project / "l.csv"]), project / "run" if with_run else None, project / "s.csv")
    return TestClient(create_app(site, **options), base_url="http://127.0.0.1:8000")


def decisions(project):
    return dict(
        pl.read_csv(project / "s.csv", infer_schema=False).drop_nulls("decision").select("form", "decision").rows()
    )


def test_views_have_addresses_and_downloads(project):
    client = client_for(project)
    assert "<h2>2 mentions</h2>" in client.get("/explore?type=Uprising&from=1600").text
    assert pl.read_csv(io.BytesIO(client.get("/explore/mentions.csv?type=Uprising&from=1660").content))[
        "text"
    ].to_list() == ["opstant"]
    assert "1661: 1 in" in client.get("/explore/timeline?type=Uprising").text
    assert client.get("/explore/timeline.png").content.startswith(b"\x89PNG")
    assert 'id="m25000"' in client.get("/read?document=long.txt&at=25000").text
    assert "sample_0002" in client.get("/read?document=journal.txt&at=9999").text
    assert "No mention fits" in client.get("/explore?near=nergens").text
    assert "2 reports" in client.get("/events/1").text and "<h2>1 event</h2>" in client.get("/events?place=timor").text
    assert "Did you mean" in client.get("/explore?type=Uprsing").text
    assert "no archive here yet" in client_for(project, with_run=False).get("/explore").text


def test_only_the_runs_own_files_are_served(project):
    client = client_for(project)
    for address in (
        f"/read?document={quote(str(project / 'l.csv'))}",
        "/read?document=../l.csv",
        "/static/%2e%2e/app.py",
        "/explore/mentions.py",
    ):
        response = client.get(address)
        assert response.status_code in (400, 404) and "Sinking" not in response.text and "import" not in response.text


def test_foreign_hosts_sites_and_large_uploads_are_refused(project):
    client, row = client_for(project), [{"words": ["zee"], "label": "Leaving", "decision": "accept", "action": "add"}]
    assert client.get("/try", headers={"Host": "rebound.example"}).status_code == 400
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:9"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert client.post("/curate/decide", json=row, headers=headers).status_code == 403
    assert decisions(project) == {}
    refused = client.post("/try", files={"file": ("a.txt", b"x" * (33 << 20))}, headers={"accept": "text/html"})
    assert refused.status_code == 413 and "<nav" in refused.text
    assert client.post("/curate/decide", content=(b" " * (1 << 20) for _ in range(33))).status_code == 413


def test_a_token_is_asked_for(project):
    client = client_for(project, token=(token := "t" * 20))
    assert [
        client.get(address).status_code for address in ("/try", "/try?token=wrong", "/wrong/try", f"/{token}/try")
    ] == [401, 401, 401, 200]
    assert str(client.get(f"/try?token={token}").url).endswith("/try") and client.get("/explore").status_code == 200


def test_two_servers_on_one_host_have_a_cookie_each(project):
    client = client_for(project, token=(token := "t" * 20))
    for port in (8000, 8001):
        client.get(f"http://127.0.0.1:{port}/try?token={token}")
    assert len(client.cookies) == 2


@pytest.mark.parametrize(
    ("host", "hosts", "line"),
    [
        ("0.0.0.0", [], f"Pages:       http://{socket.gethostname()}:"),
        ("0.0.0.0", ["archive.example"], "Pages:       http://archive.example:"),
        ("127.0.0.1", ["archive.example"], "Colleagues:  http://archive.example/?token="),
    ],
)
def test_the_printed_address_is_one_that_a_colleague_can_open(host, hosts, line):
    from voorval.web.app import addresses

    assert any(printed.startswith(line) for printed in addresses(host, 8000, hosts, "t" * 20))


def test_what_cannot_be_applied_is_not_confirmed_and_a_bad_row_blocks_nothing(project):
    write(project / "s.csv", SHEET.replace("rebel,Uprising,", "rebel,Uprising,misschien wel"))
    client = client_for(project)

    def propose(word, label, action="add"):
        row = {"words": [word], "label": label, "action": action, "decision": "accept"}
        return client.post("/curate/decide", json=[row])

    assert "nothing to remove" in propose("nergens", "Leaving", "remove").text
    assert propose("w" * 400, "Leaving").status_code == 400
    assert propose("gift", "Givng").json()["ask"] == "new type"
    assert [propose("gift", label).status_code for label in ("Giving", "Getting")] == [200, 200]
    page = client.get("/curate").text
    assert "row 3: unknown decision" in page and page.count("data-row") == 3
    assert "2 to add" in (preview := client.get("/curate/apply").text)
    propose("later", "Leaving")
    assert "Nothing was applied" in client.post(re.search(r'action="(/curate/apply[^"]*)', preview)[1]).text
    assert (project / "l.csv").read_text() == LEXICON


def test_a_bar_leads_to_what_it_counts_and_wider_dates_are_drawn_apart(project):
    write(project / "m.csv", "id,date\njournal,1660-1662\npage,1661\nletter,1661")
    run("tag", "-l", project / "l.csv", "--metadata", project / "m.csv", "--run", project / "run")
    client = client_for(project)
    timeline = client.get("/explore/timeline?type=Uprising").text
    assert "1661: 1 in" in timeline and "Somewhere in 1660–1662: 1 in" in timeline
    (address,) = set(re.findall(r'<a href="(/explore\?[^"]*from=1661[^"]*)"', timeline))
    page = client.get(html.unescape(address)).text
    assert "<h2>1 mention</h2>" in page and "1 mention in documents whose dates reach beyond" in page
    assert client.get("/explore/mentions.csv").content.startswith(codecs.BOM_UTF8)
    assert "voorval cluster" in client.get("/events").text and "withheld" in client.get("/events/1").text


@pytest.fixture
def browser(project):
    from playwright.sync_api import sync_playwright

    command = [*COMMAND, "serve", "run", "-l", "l.csv", "--suggestions", "s.csv", "--port", "0"]
    with (
        subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            address = server.stdout.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            context, errors = chromium.new_context(base_url=address), []
            context.on("weberror", errors.append)
            yield context
            assert errors == []
        finally:
            server.kill()


@needs("playwright", "chromium")
def test_a_historians_journey(browser, project):
    from playwright.sync_api import expect

    page = browser.new_page()
    page.goto("/try")
    page.fill("textarea", HOSTILE)
    page.click("text=Find events")
    expect(page.locator(".transcription")).to_have_text(HOSTILE)
    page.set_input_files("input[type=file]", SAMPLE / "page.xml")
    expect(page.locator("mark")).to_have_text(["opstant"])
    with page.expect_download() as download:
        page.click("text=CSV")
    assert pl.read_csv(download.value.path())["line"].to_list() == ["r2l1"]

    page.click("nav >> text=Explore")
    page.click(".tree >> text=SocialInteraction")
    expect(page.locator(".timeline svg a")).to_have_count(2)
    page.click(".hit >> nth=0")
    expect(page.locator(".transcription")).to_have_text(HOSTILE)
    expect(page.locator("#detail")).to_contain_text("People rebel against those who rule them")
    assert "owned" not in page.title()
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("text=Reject this entry")
    expect(page.locator("#status")).to_contain_text("marked for removal")
    page.fill("#add-word [name=form]", "oproer")
    page.fill("#add-word [name=label]", "riot")
    page.click("text=Add to the lexicon")
    expect(page.locator("#status")).to_contain_text("oproer")
    page.click("nav >> text=Curate")
    page.click("text=Apply to the lexicon")
    page.click("#apply")
    expect(page.locator("#applied")).to_contain_text("1 added, 1 removed")
    assert (project / "l.csv").read_text() == LEXICON.replace("rebellen,Uprising\n", "") + "oproer,Riot\n"
