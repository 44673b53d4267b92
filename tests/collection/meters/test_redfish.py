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
        self.server.asked.append(self.path)
        if isinstance(resource, str):
            self.send_response(308)
            self.send_header("Location", resource)
        else:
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
        server.asked = []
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


def add_chassis(bmc, name="1", kind=None, **parts):
    bmc.resources["/c"]["Members"].append(link(f"/c/{name}"))
    bmc.resources[f"/c/{name}"] = {"Id": name, "ChassisType": kind}
    bmc.resources[f"/c/{name}"] |= {part: link(f"/c/{name}/{part}") for part in parts}
    bmc.resources |= {f"/c/{name}/{part}": resource for part, resource in parts.items()}


def add_sensors(bmc, name, **sensors):
    """On a page each."""
    path = f"/c/{name}/Sensors"
    bmc.resources[f"/c/{name}"]["Sensors"] = link(f"{path}?$skip=0")
    for at, (sensor, facts) in enumerate(sensors.items()):
        page = {"Members": [link(f"{path}/{sensor}")]}
        more = {"Members@odata.nextLink": f"{path}?$skip={at + 1}"} if at + 1 < len(sensors) else {}
        bmc.resources[f"{path}?$skip={at}"] = page | more
        bmc.resources[f"{path}/{sensor}"] = {"Id": sensor, "ReadingType": "Power"} | facts


def power(watts):
    return {"PowerControl": [{"PowerConsumedWatts": watts}]}


def watts(bmc, **arguments):
    with closing(open_meter("redfish", url=bmc.url, **arguments)) as meter:
        return meter.read()


def watts_and_scope(bmc, **arguments):
    with closing(open_meter("redfish", url=bmc.url, **arguments)) as meter:
        return meter.read(), meter.scope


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
        bmc.resources["/c/1/Power"] = f"{other.url}/c/1/Power/"
        bmc.resources["/c/1/Power/"] = power(210)
        assert watts(bmc) == 210
        assert not other.asked


def test_the_machine_is_told_from_its_gpus_and_its_rack(bmc):
    add_chassis(bmc, "GPU_0", "Module", EnvironmentMetrics={"PowerWatts": {"Reading": 350}})
    add_chassis(bmc, "HGX_Chassis_0", "RackMount", Power=power(2400))
    add_chassis(bmc, "rack", "Rack", Power=power(9000))
    add_chassis(bmc, "pdu", Power=power(8000))
    bmc.resources["/c/pdu"]["Links"] = {"PowerDistribution": link("/pdu")}
    with pytest.raises(LucretiusError, match=r"one whole machine.*GPU_0 \(in a Module\)"):
        watts(bmc)
    assert watts_and_scope(bmc, device="GPU_0") == (350, "component")
    with pytest.raises(LucretiusError, match="many machines"):
        watts(bmc, device="rack")
    assert watts_and_scope(bmc, device="rack", scope="wall") == (9000, "wall")
    add_chassis(bmc, "frame", "Enclosure", Power=power(6000))
    add_chassis(bmc, "node", "Sled", Power=power(3100))
    assert watts_and_scope(bmc) == (3100, "platform")


def test_the_physical_context_tells_a_part_from_the_chassis(bmc):
    gpu = {"PowerWatts": {"Reading": 350, "DataSourceUri": "/gpu"}}
    controls = [{"PowerConsumedWatts": 90, "PhysicalContext": "CPU"}, {"PowerConsumedWatts": 610}]
    add_chassis(bmc, "1", "RackMount", EnvironmentMetrics=gpu, Power={"PowerControl": controls})
    bmc.resources["/gpu"] = {"PhysicalContext": "GPUSubsystem"}
    assert watts_and_scope(bmc) == (610, "platform")


def test_later_pages_are_read_and_a_circle_of_them_ends(bmc):
    add_chassis(bmc, Power=power(200))
    bmc.resources["/c?$skip=1"] = bmc.resources["/c"] | {"Members@odata.nextLink": "/c"}
    bmc.resources["/c"] = {"Members": [], "Members@odata.nextLink": "/c?$skip=1"}
    assert watts(bmc) == 200


@pytest.mark.parametrize(
    ("name", "facts"), [("Input", {"PhysicalContext": "Chassis"}), ("power_total_power", {})]
)
def test_the_total_is_found_among_the_sensors(bmc, caplog, name, facts):
    add_chassis(bmc, "1", "RackMount")
    add_sensors(
        bmc,
        "1",
        Intake={"ReadingType": "Temperature", "Reading": 24, "PhysicalContext": "Chassis"},
        Old={"Reading": 111, "PhysicalContext": "Chassis", "Status": {"State": "Disabled"}},
        PS1Power={"Reading": 190, "PhysicalContext": "PowerSupply"},
        **{name: {"Reading": 374, "ReadingUnits": "W", "SensingInterval": "PT1M0.5S"} | facts},
    )
    assert watts_and_scope(bmc) == (374, "platform")
    assert "averages over 60.5 s" in caplog.text
    assert watts_and_scope(bmc, device="1/PS1Power") == (190, "component")


def test_the_password_is_in_no_message(bmc, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("REDFISH_PASSWORD", "wrong-secret")
    with pytest.raises(LucretiusError, match="refused the login") as refusal:
        watts(bmc)
    assert "secret" not in caplog.text + str(refusal.value)


def certified(folder, name):
    if not shutil.which("openssl"):
        pytest.skip("there is no openssl")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=bmc", "-addext",
         f"subjectAltName={name}", "-keyout", key, "-out", certificate],
        check=True,
    )  # fmt: skip
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls, certificate


def test_a_certificate_is_checked(tmp_path):
    tls, certificate = certified(tmp_path, "IP:127.0.0.1")
    with serving(tls) as bmc:
        add_chassis(bmc, Power=power(200))
        with pytest.raises(LucretiusError, match="not trusted"):
            watts(bmc)
        assert watts(bmc, certificate=certificate) == 200


@pytest.mark.filterwarnings("error::urllib3.exceptions.InsecureRequestWarning")
def test_a_factory_certificate_is_trusted_by_its_fingerprint_alone(tmp_path):
    tls, certificate = certified(tmp_path, "DNS:factory-default")
    show = ["openssl", "x509", "-noout", "-fingerprint", "-sha256", "-in", certificate]
    with serving(tls) as bmc:
        add_chassis(bmc, Power=power(200))
        with pytest.raises(LucretiusError, match="not trusted") as refusal:
            watts(bmc, certificate=certificate)
        with pytest.raises(LucretiusError, match="does not match"):
            watts(bmc, fingerprint="ab" * 32)
        with pytest.raises(LucretiusError, match="no SHA-256"):
            watts(bmc, fingerprint="ab" * 20)
        assert not bmc.asked  # so the password was never sent
        assert watts(bmc, fingerprint=str(refusal.value).rpartition("=")[2]) == 200
        assert watts(bmc, fingerprint=subprocess.check_output(show, text=True)) == 200
