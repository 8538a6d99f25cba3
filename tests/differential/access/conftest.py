import pytest


@pytest.fixture
def both(pair):
    """`both(resource, obj)` creates an object on both servers, and removes it afterwards."""
    made = []

    def create(resource, obj, status=None):
        for api in pair:
            created = api.create(resource, obj)
            made.append((api, resource, created["metadata"]["name"]))
            if status:
                api.update(resource, created | {"status": status}, "status")

    yield create
    for api, resource, name in made:
        if not resource.namespaced:
            api.http.delete(api.path(resource, name))
