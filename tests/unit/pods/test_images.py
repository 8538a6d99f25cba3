import pytest
from hypothesis import given
from hypothesis import strategies as st

from minik8s.kubelet_fake.images.catalogue import OWN_FILES, Catalogue, PullError
from minik8s.kubelet_fake.images.names import parse_name
from minik8s.kubelet_fake.images.recipes import read_checked
from minik8s.kubelet_fake.pods.log import LARGEST_LOG, Log
from minik8s.kubelet_fake.system.files import Files, FileSystem, Mount
from minik8s.kubelet_fake.system.process import which


def pull(reference, catalogue=None):
    return (catalogue or Catalogue()).pull(parse_name(reference))


def has(image, program):
    return bool(which(Files(FileSystem({"/": Mount(image.root)})), image.env, program))


@pytest.mark.parametrize(
    ("reference", "name"),
    [
        ("nginx", "docker.io/library/nginx:latest"),
        ("docker.io/nginx:1", "docker.io/library/nginx:1"),
        ("bitnami/redis:7", "docker.io/bitnami/redis:7"),
        ("localhost:5000/app", "localhost:5000/app:latest"),
        (f"registry.k8s.io/pause@sha256:{'a' * 64}", f"registry.k8s.io/pause@sha256:{'a' * 64}"),
    ],
)
def test_image_names(reference, name):
    assert parse_name(reference).full == name


@pytest.mark.parametrize("reference", ["Nginx", "nginx:", "nginx::1", "a b", "nginx@sha256:1", "/nginx", "a" * 300])
def test_what_is_no_name(reference):
    with pytest.raises(ValueError, match="invalid reference format"):
        parse_name(reference)


def test_every_image_that_comes_with_minik8s_is_valid_and_has_its_command():
    catalogue = Catalogue()
    for path in OWN_FILES.glob("*.yaml"):
        for recipe in read_checked(path):
            image = pull(recipe.names[0], catalogue)
            assert all(has(image, program) for program in image.argv([], [])[:1]), recipe.names


def test_real_tags_exist():
    catalogue = Catalogue()
    real = "nginx:1.7.9 nginx:1.27-alpine3.20-slim nginx:stable busybox:1.28 ubuntu:22.04 httpd:2.4.41-alpine redis:7"
    for reference in f"{real} python:3.12-slim-bookworm mysql:5.6 postgres:16.3 mirror.gcr.io/library/alpine".split():
        assert not pull(reference, catalogue).is_generic


@pytest.mark.parametrize(
    "reference", ["ngnix", "nginx:1.161", "nginx:1.91", "nginx:99", "nginx:latets", "redis:7-alpin"]
)
def test_a_mistake_says_how_to_add_an_image(reference, tmp_path):
    with pytest.raises(PullError, match=f"YAML file in {tmp_path}"):
        pull(reference, Catalogue(tmp_path))


@pytest.mark.parametrize(
    ("reference", "present", "absent"),
    [("busybox", "wget", "curl"), ("nginx", "bash", "wget"), ("nginx:alpine", "wget", "bash"), ("debian", "sh", "ps")],
)
def test_an_image_has_what_the_real_one_has(reference, present, absent):
    image = pull(reference)
    assert (has(image, present), has(image, absent)) == (True, False)


def test_an_image_can_be_added_while_the_kubelet_runs(tmp_path):
    catalogue = Catalogue(tmp_path)
    with pytest.raises(PullError):
        pull("shop", catalogue)
    (tmp_path / "shop.yaml").write_text("{names: [shop], base: nginx, env: {N: 1}, files: {/bin/hi: '#!/bin/sh'}}")
    image = pull("shop:v2", catalogue)
    assert (image.argv([], [])[0], image.env["N"], has(image, "hi")) == ("nginx", "1", True)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{names: [shop], comand: [sh]}", "image 1: comand: there is no such field"),
        ("[{names: [a]}, {names: [shop], command: sh}]", "image 2: command: Input should be a valid list"),
        ("{command: [sh]}", "image 1: names: Field required"),
        ("{names: [shop], files: {a: b}}", 'image 1: files: "a" must be an absolute path'),
        ("{names: [shop], base: shop}", 'image 1: base: "shop" is not in the catalogue'),
        ("{names: [shop], base: alpine, files: {/etc: x}}", "image 1: files: /etc: Directory not empty"),
        ("{names: [shop], ports: [http]}", 'image 1: ports: "http" must look like'),
        ("names: [", "while parsing"),
        ("7", "image 1: "),
    ],
)
def test_a_fault_names_its_file_and_field_and_spares_other_images(tmp_path, text, complaint):
    (path := tmp_path / "shop.yaml").write_text(text)
    catalogue = Catalogue(tmp_path)
    with pytest.raises(PullError) as caught:
        pull("shop", catalogue)
    assert str(caught.value).startswith(f"{path}: {complaint}")
    assert has(pull("busybox", catalogue), "sh")


@given(st.lists(st.sampled_from([b"a", b"\n", b"b\nc", b"x" * 20_000])))
def test_a_log_keeps_every_byte_in_lines(writes):
    log = Log(lambda: 0)
    for data in writes:
        log.add(data)
    log.end()
    assert b"".join(line.text for line in log.lines) == b"".join(writes)
    assert all(b"\n" not in line.text[:-1] for line in log.lines)


async def test_a_log_is_bounded_and_a_follower_goes_on_past_what_was_dropped():
    log = Log(lambda: 0)
    log.add(b"a\nb\n")
    batches = log.read(1, follow=True)
    assert [line.text for line in await anext(batches)] == [b"b\n"]
    log.add(b"0123456789\n" * 50_000 + b"last")
    log.end()
    rest = [line.text async for batch in batches for line in batch]
    assert (rest[-1], sum(map(len, rest)) < LARGEST_LOG) == (b"last", True)
