"""The labels behind the bundled model, and the tools that make and use them."""

import zlib

import numpy as np
import pytest

from notation import ENTITIES, ROLES, Sheet
from passages import Passage, read_passages, read_sources
from support import DATA, needs, needs_data
from voorval.context.model import bundled_model
from voorval.document import STATUSES, Document
from voorval.errors import VoorvalError
from voorval.lexicon import Ontology

TEXT = "Het jacht was leck, ende was naer Am„\n„bon vertrocken met 60 last rijs; sal niet keeren."
SOURCES = {"d": Document("d", f"1 {TEXT}")}


def placed(labels):
    sheet = Sheet([Passage.of(SOURCES["d"], 2, len(TEXT) + 2, "random")], SOURCES)
    return sheet, sheet.place(labels)


def test_labels_land_on_the_source_whatever_its_breaks():
    sheet, slips = placed(
        "1 ende [was]|BeingAtAPlace; vertrocken|leaving {G Ambon} {C 60 ... rijs}; keeren|Arriving?\n1 @ Ambon|l"
    )
    assert not slips and "naer Ambon vertrocken" in sheet.show()
    annotated = sheet.passages[0].annotated(SOURCES)
    assert [(m.start, m.label, m.status) for m in annotated.layer("event")] == [
        (25, "BeingAtAPlace", "happened"),
        (43, "Leaving", "happened"),
        (81, "Arriving", "unrealised"),
    ]
    assert [(a.text, a.label) for a in annotated.layer("event")[1].arguments] == [
        ("Am„\n„bon", "Target"),
        ("60 last rijs", "Cargo"),
    ]


def test_what_cannot_be_placed_is_reported():
    _, slips = placed("1 trocken|Leaving; leck|Leaky; keeren|Arriving {A niemand}\n9 was|Leaving\n1 @ jacht|z\n1 jacht")
    assert len(slips) == 6


def test_another_edition_of_a_source_is_noticed():
    with pytest.raises(VoorvalError, match="not the text"):
        Passage("d", 0, 5, zlib.crc32(b"other"), "random").text(SOURCES)


def test_every_label_is_a_known_one_inside_its_passage():
    ontology = Ontology.load()
    for passage in read_passages():
        arguments = [argument for event in passage.events for argument in event.arguments]
        assert all(
            0 <= s.start < s.end <= passage.end - passage.start
            for s in (*passage.events, *passage.entities, *arguments)
        )
        assert all(event.label in ontology and event.status in STATUSES for event in passage.events)
        assert {span.label for span in (*passage.entities, *arguments)} <= {*ENTITIES.values(), *ROLES.values()}


@needs_data
def test_the_labels_fit_the_sources_and_leave_the_annotated_scans_alone():
    from drawing import pages_of

    sources = read_sources(DATA)
    passages = list(read_passages())
    assert sum(len(passage.text(sources).split()) for passage in passages) > 400_000
    annotated = [page for page in pages_of(sources["3598.txt"]) if page.is_annotated]
    own = [passage for passage in passages if passage.document == "3598.txt"]
    assert len(annotated) == 13 and not any(
        p.start < page.end and page.start < p.end for p in own for page in annotated
    )


@needs("torch")
def test_the_scans_gradient_is_right():
    import torch

    from torch_maths import TorchMaths

    keep, new = torch.rand(2, 6, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0)).unbind()
    assert torch.autograd.gradcheck(TorchMaths(0).scanned, (keep.requires_grad_(), new.requires_grad_()))


@needs("torch")
def test_a_network_learns_from_labels_and_teachers_and_runs_the_same_without_torch():
    from event_task import EventTask
    from examples import Examples
    from fitting import Schedule, fit
    from participant_task import ParticipantTask
    from voorval.context.maths import Maths
    from voorval.context.networks import Sizes

    model = bundled_model("dutch")
    sheet, _ = placed("1 vertrocken|Leaving {G Ambon}; keeren|Arriving?\n1 @ Ambon|l")
    examples = Examples([sheet.passages[0].annotated(SOURCES)], model.meanings)
    kinds = examples.stream.kinds
    vocabulary = model.meanings.vocabulary(examples.stream)
    schedule = Schedule(Sizes(16, 8, 8, 16, 8), epochs=60, dropout=0, rate=0.02)

    def shipped(task):
        network = fit(task, schedule._replace(unlabelled=1), teachers=[fit(task, schedule)])
        network = task.network_class(Maths(network.maths.stored()), schedule.sizes)
        return network, network.words(vocabulary)

    def marked(scores):
        return [examples.stream.spellings[kind] for kind in kinds[scores.argmax(1) > 0]]

    network, words = shipped(EventTask(examples, examples, model.labels("event")))
    looks = network.close_look(words, kinds, network.memories(words, kinds), np.arange(len(kinds)))
    assert marked(network.tags(looks)) == [b"vertrocken", b"keeren"]
    network, words = shipped(ParticipantTask(examples, examples, model.about["labels"]))
    assert marked(network.entities(network.states(words, kinds), len(ENTITIES))) == [b"ambon"]
