from hypothesis import given
from hypothesis import strategies as st

from minik8s.api.objects import labels_of, name_of
from minik8s.api.selectors import Requirement, Selector
from minik8s.controllers.selecting import place_of, places_of, selected
from minik8s.runtime.informer import Cache
from tests.unit.controllers.objects import pod

KEYS, VALUES = st.sampled_from("abc"), st.sampled_from("xy")
OPERATORS = st.sampled_from(["In", "NotIn", "Exists", "DoesNotExist"])
REQUIREMENTS = st.builds(Requirement, KEYS, OPERATORS, st.lists(VALUES, max_size=2).map(tuple))


@given(st.lists(st.dictionaries(KEYS, VALUES), max_size=6), st.lists(REQUIREMENTS, max_size=3))
def test_the_indexes_find_what_a_scan_does(label_sets, requirements):
    selector = Selector(tuple(requirements))
    pods = [pod(str(number), labels=labels) for number, labels in enumerate(label_sets)]
    strangers = [pod(name_of(each), labels=labels_of(each), namespace="other") for each in pods]
    matches = [each for each in pods if selector.matches(labels_of(each))]
    assert selected(Cache(pods + strangers), "default", selector) == matches
    assert all(place_of("default", selector) in places_of(each) for each in matches)
