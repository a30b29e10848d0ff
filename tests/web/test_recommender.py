import json
import subprocess
import time
from pathlib import Path

import pytest
from lxml import etree

from invented import annotations
from support import COMMAND, DATA, needs, needs_data, tagger_of, write
from voorval.annotations import export, read_annotated
from voorval.annotations.recommending import Recommendation, as_far_as_read, opened_by_user
from voorval.formats.options import Layers
from voorval.learn.recipe import Recipe

pytestmark = needs("starlette", "httpx", "uvicorn")
LEXICON = "form,label\nvertrocken,Leaving\narriveert,Arriving\n"
UNSEEN = "𐐀 vertrocken . de Gans ging tseijl van Siam . gestrandt"


@pytest.fixture
def client(here):
    from starlette.testclient import TestClient

    from voorval.web.app import create_app
    from voorval.web.site import Site

    export(write(here / "d.txt", UNSEEN), "xmi", "x", tagger_of())
    return TestClient(create_app(Site(Recipe([write(here / "l.csv", LEXICON)]))), base_url="http://127.0.0.1:8000")


def request_for(folder=Path("x"), name="d.xmi", user="user1", **metadata):
    fields = {"layer": Layers().event, "feature": "category", "projectId": 1, "anchoringMode": "tokens"}
    return {
        "typeSystem": (folder / "TypeSystem.xml").read_text("utf-8"),
        "document": {"xmi": (folder / name).read_text("utf-8"), "documentId": 1, "userId": user},
        "metadata": fields | {"crossSentence": False} | metadata,
    }


def suggested(answer):
    root = etree.fromstring(answer["document"].encode(), etree.XMLParser(huge_tree=True))
    return [(int(e.get("begin")), e.get("category")) for e in root if e.get("inception_internal_predicted") == "true"]


def predicted(client, **options):
    return suggested(client.post("/predict", json=request_for(**options)).json())


def test_it_follows_the_lexicon(client, here):
    assert predicted(client) == [(3, "Leaving")]
    write(here / "l.csv", LEXICON + "gestrandt,Sinking")
    assert predicted(client, range={"begin": 20, "end": 99}) == [(47, "Sinking")]
    assert client.post("/predict", json={"document": 1}).status_code == 400


def test_it_learns_for_each_annotator_of_each_project(client, here):
    export(write(here / "gold.jsonl", annotations(80)), "xmi", "gold", tagger_of())
    for user, label in (("user1", "Leaving"), ("user2", "Voyage")):
        texts = (path.read_text("utf-8").replace("Leaving", label) for path in sorted(Path("gold").glob("*.xmi")))
        documents = [{"xmi": text, "userId": user} for text in texts]
        assert client.post("/train", json=request_for() | {"documents": documents}).status_code == 204
    deadline = time.monotonic() + 60
    while (24, "Voyage") not in predicted(client, user="user2"):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    assert (24, "Leaving") in predicted(client, user="user1")
    assert predicted(client, user="user3") == predicted(client, projectId=2) == [(3, "Leaving")]


def test_it_learns_nothing_from_unopened_documents_or_its_own_suggestions(here):
    text = "Het jacht is hier gisteren gestrandt. Het schip is daer na vertrocken."
    ours, theirs = tagger_of(("vertrocken", "Leaving")), tagger_of(("vertrocken", "Leaving"), ("gestrandt", "Sinking"))
    export(write(here / "d.txt", text), "xmi", "x", theirs)
    xmi = (here / "x" / "d.xmi").read_bytes()

    def noted(attribute):
        element = f'<t:CASMetadata xmlns:t="http:///de/tudarmstadt/ukp/clarin/webanno/api/type.ecore" {attribute}/>'
        return xmi.replace(b"<cas:View", element.encode() + b"<cas:View")

    files = [
        ("INITIAL_CAS", xmi),
        ("a", noted('lastChangedOnDisk="-2"')),
        ("b", noted('username="INITIAL_CAS"')),
        ("c", xmi),
    ]
    opened = opened_by_user(files, Recommendation(Layers().event, "category"))
    assert list(opened) == ["c"]
    assert as_far_as_read(opened["c"][0], theirs) is None
    assert [mention.text for mention in as_far_as_read(opened["c"][0], ours).mentions] == ["gestrandt"]


@needs("javac", "httptools")
def test_javas_own_client_with_a_large_document(here):
    export(write(here / "d.txt", UNSEEN), "xmi", "x", tagger_of())
    large = request_for()
    large["document"]["xmi"] += " " * (36 << 20)
    requests = {"predict": large, "train": request_for() | {"documents": [request_for()["document"]]}}
    command = [*COMMAND, "serve", "-l", write(here / "l.csv", LEXICON), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            answers = {}
            for path, request in requests.items():
                body = write(here / "request.json", json.dumps(request))
                java = ["java", Path(__file__).with_name("Recommender.java"), address + path, body]
                answers[path] = subprocess.run(java, capture_output=True, check=True).stdout.partition(b"\n")
        finally:
            server.kill()
        assert server.stderr.read() == ""
    assert (answers["predict"][0], answers["train"][0]) == (b"200", b"204")
    assert suggested(json.loads(answers["predict"][2])) == [(3, "Leaving")]


@needs_data
@needs("cassis")
def test_inceptions_own_requests(client, here):
    import cassis

    write(here / "l.csv", "form,label\nworst,negative\nvan,Any")
    requests = DATA / "formats/inception/recommender-requests"
    request = json.loads((requests / "predict_sentence_sentiment.json").read_bytes())
    answer = client.post("/predict", json=request).json()
    cas = cassis.load_cas_from_xmi(answer["document"], cassis.load_typesystem(request["typeSystem"]))
    first = next(found for found in cas.select("webanno.custom.Sentiment") if found.inception_internal_predicted)
    sentence = cas.select("de.tudarmstadt.ukp.dkpro.core.api.segmentation.type.Sentence")[0]
    assert (first.begin, first.end, first.value, first.value_score) == (sentence.begin, sentence.end, "negative", 1)
    assert "'worst'" in first.value_score_explanation
    training = (requests / "training_sentence_sentiment.json").read_bytes()
    assert client.post("/train", content=training).status_code == 204
    (real,) = (DATA / "globalise/unannotated").glob("*3867*")
    answer = client.post("/predict", json=request_for(DATA / "globalise", f"unannotated/{real.name}")).json()
    assert suggested(answer)
    assert read_annotated(write(here / "back.xmi", answer["document"]))[0].mentions == read_annotated(real)[0].mentions
