"""A small invented language of events, regular enough to learn from a few dozen examples."""

import json
import random

from hypothesis import strategies as st

from voorval.document import Annotated, Document, in_order, mention_at
from voorval.document.segments import segmented

SHIPS = ["Sperwer", "Reijger", "Mees", "Valck", "Kievit", "Snip", "Duijf", "Raef"]
PLACES = ["Ambon", "Banda", "Jambij", "Siam", "Malacca", "Timor", "Bantam", "Ternate"]


def sentence(rng):
    """`verseeckert` is a Securing only when a fort follows."""
    ship, place = rng.choice(SHIPS), rng.choice(PLACES)
    words, events = rng.choice(
        [
            (f"de {ship} arriveert te {place} .", [[[2, 2, "Arriving"], [1, 1, "Agent"], [4, 4, "Target"]]]),
            (f"de {ship} ging tseijl van {place} .", [[[2, 3, "Leaving"], [1, 1, "Agent"], [5, 5, "Source"]]]),
            (f"de {ship} verseeckert fort {place} .", [[[2, 2, "Securing"], [1, 1, "Agent"], [3, 4, "Stronghold"]]]),
            (f"de {ship} verseeckert ons {place} .", []),
        ]
    )
    return {
        "sentence": words.split(),
        "event": events,
        "ner": [[1, 1, "SHIP"], [len(words.split()) - 2] * 2 + ["PLACE"]],
    }


def annotations(count, seed=0):
    rng = random.Random(seed)
    return "".join(json.dumps(sentence(rng) | {"id": f"s{number}"}) + "\n" for number in range(count))


WRECKS = {
    "a1": "Den 3 Maert 1650 is de Sperwer met peper op het rif voor Timor gesoncken, schipper Quast verdronck",
    "b1": "De Reijger is op 9 Julij 1671 in een orkaen omtrent Formosa gesoncken met zijde en coopman Lijn",
    "a2": "Wij verstaen dat het jacht Sperwer van schipper Quast op een rif voor Timor is gesoncken",
    "b2": "Nopende de fluijt Reijger, door orkaen omtrent Formosa gesoncken, is coopman Lijn geberght",
    "c1": "Te Ambon is onder de dorpen van hooftman Kakiali een opstant ontstaen over nagelen",
    "a3": "Den 3 Maert 1650 is de Sperwer met peper op het rif voor Timor gesonken, schipper Quast verdronk",
}


@st.composite
def annotated_texts(draw):
    text = (
        "".join(
            draw(st.lists(st.sampled_from([*"aé𐐀.|_*;\\[] \n\t", "->", "Ab. Cd ", "\r\n"]), min_size=1, max_size=40))
        )
        + "z"
    )

    def mention(layer, **more):
        start = draw(st.integers(0, len(text) - 1))
        found = mention_at(
            text, start, draw(st.integers(start + 1, len(text))), draw(st.sampled_from(["A", "B_c", ""])), layer, **more
        )
        return found if found.text else mention_at(text, len(text) - 1, len(text), "A", layer, **more)

    events = [
        mention("event", arguments=[mention("argument") for _ in range(draw(st.integers(0, 2)))])
        for _ in range(draw(st.integers(1, 3)))
    ]
    return segmented(
        Annotated(
            Document("d", text), in_order([*events, *(mention("entity") for _ in range(draw(st.integers(0, 2))))])
        )
    )


LEXICON = "tokens,relationtype,label\nvertrocken; onder zeijl,isOfType,Leaving\nvercocht,isOfType,Selling\n"
GOLD = "het O\nschip O\nis O\nvertrocken B-Leaving\nen O\nten B-Arriving\nanker I-Arriving\n\nverkocht B-Selling\nop O\nlast O\ngestorven B-Dying\n"
