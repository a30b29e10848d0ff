import pytest

from support import write
from voorval.errors import VoorvalError
from voorval.lexicon import Ontology


def test_own_ontologies(tmp_path):
    turtle = """@prefix : <http://example.org/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
    :Storm rdfs:subClassOf :Weather ; rdfs:comment "Much wind." . :Weather a rdfs:Class . :place rdfs:domain :Storm ."""
    sheet = "Type;Parent;Definition;Roles\nStorm;Weather;Much wind.;Place\n"
    for path in (write(tmp_path / "o.ttl", turtle), write(tmp_path / "o.csv", sheet)):
        ontology = Ontology.load(path)
        assert ontology["Storm"][:4] == ("Storm", "Weather", "Much wind.", ("Place",))
        assert ontology.select(["Weather"]) == {"Weather", "Storm"}
    with pytest.raises(VoorvalError, match="its own ancestor"):
        Ontology.load(write(tmp_path / "loop.csv", "type,parent\nA,B\nB,A\n"))


def test_which_roles_are_places_is_the_ontologys_to_say(tmp_path):
    own = Ontology.load(write(tmp_path / "o.csv", "type,roles,place roles\nBattle,Field; Target,Field"))
    assert [own.role_kind(role) for role in ("Field", "Target")] == ["place", "participant"]
    silent = Ontology.load(write(tmp_path / "o.csv", "type,roles\nBattle,Target"))
    assert [silent.role_kind(role) for role in ("Target", "Time", "Agent")] == ["place", "time", "participant"]


@pytest.mark.parametrize(("asked", "meant"), [("Shipwreck", "Sinking"), ("revolts", "Uprising"), ("Sold", "Selling")])
def test_an_unknown_type_is_looked_for_in_the_definitions(asked, meant):
    assert f"Did you mean '{meant}'" in Ontology.load().unknown(asked)
