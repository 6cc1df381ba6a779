from stagger_sym import Concept
from stagger_sym._evidence import Counts
from stagger_sym._results.concept import Segment
from stagger_sym._views.model_text import rule_json
from stagger_sym._views.segments import segment_json, segments_note
from tests.views.samples import GREEN, RED, change, text_with

SEGMENT = Segment(RED, 0.25, 0.4, (0.36, 0.47), 0.17)


def test_segments_are_said_to_be_of_the_last_era():
    model = text_with(change("drift", 200, GREEN, RED), segments=(SEGMENT,))
    assert segments_note(model) == "Counted on rows 200 to 599, since the last lasting change."


def test_the_json_of_a_segment_and_of_a_risk():
    rates = {"rate": 0.4, "rate_elsewhere": 0.17}
    assert segment_json(SEGMENT) == {"where": "color is red", "share": 0.25, "interval": (0.36, 0.47), **rates}
    risk = Concept(RED, Counts(40, 34, 60, 166), range(300, 600), held_out=True)
    assert rule_json(risk).items() >= {"is_risk": True, "start": 300, "stop": 600, "held_out": True, **rates}.items()
