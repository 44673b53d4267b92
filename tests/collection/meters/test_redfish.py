"""Against a loopback server with the resources of DMTF's Chassis, Power and EnvironmentMetrics."""

import base64
import json
import logging
import shutil
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lucretius.collection.meters import open_meter
from lucretius.errors import LucretiusError
from tests.collection.support import wait_for

PASSWORD = "hünter2"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        login = "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
        resource = self.server.resources.get(self.path)
        allowed = self.path == "/redfish/v1/" or self.headers["Authorization"] == login
        self.send_response(401 if not allowed else 404 if resource is None else 200)
        self.end_headers()
        self.wfile.write(resource if isinstance(resource, bytes) else json.dumps(resource).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}"
        server.resources = {"/redfish/v1/": {"Chassis": link("/c")}, "/c": {"Members": []}}
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def _login(monkeypatch):
    monkeypatch.setenv("REDFISH_USERNAME", "admin")
    monkeypatch.setenv("REDFISH_PASSWORD", PASSWORD)


@pytest.fixture
def bmc():
    with serving() as server:
        yield server


def link(path):
    return {"@odata.id": path}


def add_chassis(bmc, name="1", **parts):
    bmc.resources["/c"]["Members"].append(link(f"/c/{name}"))
    bmc.resources[f"/c/{name}"] = {"Id": name} | {p: link(f"/c/{name}/{p}") for p in parts}
    bmc.resources |= {f"/c/{name}/{part}": resource for part, resource in parts.items()}


def power(watts):
    return {"PowerControl": [{"PowerConsumedWatts": watts}]}


def watts(bmc, **arguments):
    with closing(open_meter("redfish", url=bmc.url, **arguments)) as meter:
        return meter.read()


@pytest.mark.parametrize(  # badfish 395
    ("metrics", "old", "expected"),
    [
        ({"PowerWatts": {"Reading": 374.5}}, power(300), 374.5),
        ({"PowerWatts": {"Reading": 374.5}}, {"PowerControl": [{}]}, 374.5),
        ({"PowerWatts": {"Reading": None}}, power(300), 300),
        ({"PowerWatts": {"Reading": {}}}, power(300), 300),
        ({"PowerWatts": None}, power(300), 300),
        (None, power(300), 300),
    ],
)
def test_environment_metrics_come_first_and_then_power(bmc, metrics, old, expected):
    add_chassis(bmc, "backplane")
    add_chassis(bmc, EnvironmentMetrics=metrics, Power=old)
    assert watts(bmc) == expected


@pytest.mark.parametrize("resource", [power(None), power(0), {"PowerControl": []}, []])
def test_a_chassis_without_watts_is_refused(bmc, resource):
    add_chassis(bmc, Power=resource)
    with pytest.raises(LucretiusError, match="No chassis"):
        watts(bmc)


def test_one_of_several_chassis_must_be_chosen(bmc):
    add_chassis(bmc, "rack", Power=power(900))
    add_chassis(bmc, "blade", Power=power(200))
    with pytest.raises(LucretiusError, match="device=rack or blade"):
        watts(bmc)
    assert watts(bmc, device="blade") == 200


@pytest.mark.parametrize("fault", [power(None), power("high"), None, b"<html>"])
def test_readings_go_missing_and_come_back(bmc, fault):
    add_chassis(bmc, Power=power(200))
    with closing(open_meter("redfish", url=bmc.url, every=0.01)) as meter:
        bmc.resources["/c/1/Power"] = fault
        wait_for(lambda: meter.read() is None)
        bmc.resources["/c/1/Power"] = power(250)
        wait_for(lambda: meter.read() == 250)


def test_a_link_never_leads_to_another_server(bmc):
    with serving() as other:
        add_chassis(bmc, Power=power(200))
        add_chassis(other, Power=power(999))
        bmc.resources["/c/1"]["Power"] = link(f"{other.url}/c/1/Power")
        assert watts(bmc) == 200


def test_the_password_is_in_no_message(bmc, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("REDFISH_PASSWORD", "wrong-secret")
    with pytest.raises(LucretiusError, match="refused the login") as refusal:
        watts(bmc)
    assert "secret" not in caplog.text + str(refusal.value)


@pytest.mark.skipif(not shutil.which("openssl"), reason="there is no openssl")
def test_a_certificate_is_checked(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=bmc", "-addext",
         "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        check=True,
    )  # fmt: skip
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(tls) as bmc:
        add_chassis(bmc, Power=power(200))
        with pytest.raises(LucretiusError, match="not trusted"):
            watts(bmc)
        assert watts(bmc, certificate=certificate) == 200
