"""The dashboard's server, and its page in Chromium."""

import re
import shutil
import socket
import threading

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from minik8s.api.resources import DEPLOYMENTS, PODS, SECRETS
from minik8s.cluster.home import Home
from minik8s.dashboard.guard import Guard
from minik8s.dashboard.routes import application
from minik8s.insight import study
from minik8s.insight.narration import is_rolled_out
from tests.harness.manifests import pod, workload
from tests.harness.waiting import PATIENCE, eventually

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def served(running):
    """In this process, so that a test can stand in for a lab or an exam."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        guard = Guard(application(Home(running.home)), port)
        server = uvicorn.Server(uvicorn.Config(guard, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{port}", guard
        server.should_exit = True
        thread.join()


@pytest.fixture
def http(served):
    address, guard = served
    headers = {"authorization": f"Bearer {guard.token}"}
    with httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=PATIENCE) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("the page is tested in Chromium, and none is on the PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser, served, api):
    """Shows the test's namespace. A script error, a breach of the policy or a request elsewhere fails the test."""
    (address, guard), faults = served, []
    with browser.new_context(viewport={"width": 1440, "height": 860}, color_scheme="dark") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page.goto(f"{address}/#{guard.ticket}")
        page.select_option("#namespace", api.namespace)
        yield page
    assert not faults


def test_the_command_listens_on_loopback_and_prints_a_link_that_works(running):
    process = running.popen("dashboard", "--no-browser")
    try:
        address, port, token = re.search(r"(http://127.0.0.1:(\d+)/)#(\S+)", process.stdout.readline()).groups()
        headers = {"authorization": f"Bearer {token}"}
        status = httpx.get(f"{address}api/status", headers=headers, trust_env=False, timeout=PATIENCE).json()
        assert status["components"]["scheduler"] == "Running"
        assert "Choose another --port" in running.refusal("dashboard", "--no-browser", f"--port={port}")
    finally:
        process.kill()
        process.communicate()


def test_token_host_and_origin_are_checked(http, served):
    (address, guard), flip = served, {"target": "scheduler", "running": True}
    assert http.get("/api/status").status_code == 200
    for token in ("", "Bearer wrong", f"Bearer {guard.ticket}"):
        assert http.get("/api/status", headers={"authorization": token}).status_code == 401
    for path in ("/", "/api/status"):
        assert http.get(path, headers={"host": "rebound.example"}).status_code == 403
        assert http.get(path, headers={"origin": "http://127.0.0.1:1"}).status_code == 403
    assert http.post("/api/switch", json=flip).status_code == 403
    assert http.post("/api/switch", json=flip, headers={"origin": address}).status_code == 200
    assert (
        "no switch" in http.post("/api/switch", json=flip | {"target": "apiserver"}, headers={"origin": address}).text
    )
    assert "default-src 'none'" in http.get("/").headers["content-security-policy"]
    ticket = {"authorization": f"Bearer {guard.ticket}"}
    assert [http.get("/api/token", headers=ticket).status_code for _ in range(2)] == [200, 401]


def test_a_secret_is_shown_without_its_values(http, api):
    api.create(SECRETS, {"metadata": {"name": "s"}, "data": {"key": "c2VjcmV0"}})
    text = http.get("/api/yaml", params={"resource": "secrets", "namespace": api.namespace, "name": "s"}).json()["text"]
    assert "key: (hidden)" in text
    assert "c2VjcmV0" not in text


def test_a_rolling_update_can_be_watched_and_scrubbed_back(page, api):
    api.create(DEPLOYMENTS, workload("web", replicas=2))
    expect(page.locator(".pod.good")).to_have_count(2)
    old_pods = set(page.locator(".pod .name").all_text_contents())
    api.patch(DEPLOYMENTS, "web", {"spec": {"template": workload("web", {"image": "nginx:1.28"})["spec"]["template"]}})
    api.wait(DEPLOYMENTS, "web", is_rolled_out)
    for name in old_pods:
        expect(page.locator(".pod", has_text=name)).to_have_count(0)
    page.locator(".row", has_text="deploy").click()
    page.get_by_role("tab", name="YAML").click()
    expect(page.locator("#view")).to_contain_text("nginx:1.28")

    page.check("#only-selected")
    expect(page.locator("#story")).to_contain_text("Pod")
    page.focus("#scrubber")
    page.keyboard.press("Home")
    expect(page.locator("#story li").last).to_contain_text("created Deployment web")
    expect(page.locator(".pod")).to_have_count(0)
    expect(page.locator("#view")).to_contain_text("nginx:1.27")
    for _ in range(7):  # a ReplicaSet, and two pods that are each made, bound and Ready
        page.keyboard.press("]")
    expect(page.locator(".pod .name")).to_have_count(2)
    assert set(page.locator(".pod .name").all_text_contents()) == old_pods
    page.keyboard.press("l")
    expect(page.locator("#connection")).to_have_text("Live")
    assert old_pods.isdisjoint(page.locator(".pod .name").all_text_contents())


def test_the_keyboard_reaches_every_view_and_markup_stays_text(page, api):
    container = {"name": "box", "image": "busybox", "command": ["sh", "-c", f"echo '{MARKUP}'; sleep 9999"]}
    api.create(PODS, pod("noisy", containers=[container]))
    api.patch(PODS, "noisy", {"metadata": {"annotations": {"note": MARKUP}}})
    expect(page.locator(".row", has_text="noisy")).to_contain_text("Running")
    expect(page.locator("#story")).to_contain_text(MARKUP)
    page.focus("#theme")
    for key in ("Tab", "ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator("#view")).to_contain_text("Pod noisy is Running and Ready")
    page.get_by_role("tab", name="Why").focus()
    for shown in (f"note: {MARKUP}", "Successfully assigned", MARKUP):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#view")).to_contain_text(shown)
    assert page.locator("main img").count() == 0
    page.keyboard.press("Escape")
    expect(page.locator("#inspector")).to_be_hidden()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.keyboard.press("t")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_the_switches_act_on_the_cluster(page, api, running):
    scheduler, node = (page.get_by_role("switch", name=name) for name in ("the scheduler", "the node node02"))
    expect(scheduler).to_be_checked()
    for switch in (scheduler, node):
        switch.click()
        expect(switch).not_to_have_attribute("aria-busy", "true")
    assert running.status()["nodes"]["node02"] == "Stopped"
    api.create(PODS, pod("waiting"))
    page.locator(".unbound .pod").click()
    expect(page.locator("#view")).to_contain_text("The scheduler is not running")
    for switch in (scheduler, node):
        switch.press("Space")
    expect(page.locator(".pod.good")).to_have_count(1)
    eventually(lambda: running.status()["nodes"]["node02"] == "Ready")


def test_a_lab_is_shown_and_an_exam_hides_the_help(page, http, monkeypatch):
    lab = study.LabView("First pod", "Run a pod named a.", (study.Check("The pod is Ready", False, "no such pod"),))
    monkeypatch.setattr(study, "current_lab", lambda home: lab)
    monkeypatch.setattr(study, "is_in_exam", lambda home: True)
    expect(page.locator("#lab")).to_contain_text(re.compile("Run a pod named a.*The pod is Ready.*Failed.*no such pod"))
    expect(page.locator("#timeline")).to_be_hidden()
    assert "off during an exam" in http.get("/api/why", params={"resource": "nodes", "name": "node01"}).text
    assert {(step["words"], step["name"]) for step in http.get("/api/steps?after=0").json()["steps"]} == {(None, "")}


def test_it_reconnects(page, api, running):
    running.minik8s("stop", "apiserver")
    try:
        expect(page.locator("#connection")).to_have_text("Reconnecting")
    finally:
        running.minik8s("start", "apiserver")
    api.create(PODS, pod("after"))
    expect(page.locator(".pod", has_text="after")).to_be_visible()
    expect(page.locator("#connection")).to_have_text("Live")


@pytest.mark.long
def test_two_thousand_pods(page, api, running):
    """With -s it prints what a frame costs. It asserts on the work, since time depends on the machine."""
    running.minik8s("up", "--nodes=20", "--speed=1")
    api.create(DEPLOYMENTS, workload("many", {"image": "registry.k8s.io/pause:3.10"}, replicas=2000))
    api.wait(DEPLOYMENTS, "many", is_rolled_out, 150)
    expect(page.locator("#census")).to_have_text("2000 ready")
    page.locator(".row", has_text="many-").locator(".twist").click()
    assert 10 < page.locator(".row").count() < 60
    profiler = page.context.new_cdp_session(page)
    profiler.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.evaluate("""async () => {
        const scrubber = document.getElementById("scrubber");
        for (let frame = 0; frame < 100; frame++) {
            scrubber.value -= 10;
            scrubber.dispatchEvent(new Event("input"));
            await new Promise(requestAnimationFrame);
        }
    }""")
    seconds = {metric["name"]: metric["value"] for metric in profiler.send("Performance.getMetrics")["metrics"]}
    print(f"CPU time of the page's main thread for a frame: {seconds['TaskDuration'] * 10:.1f} ms")
    assert 0 < page.locator(".pod.good").count() < 2000
