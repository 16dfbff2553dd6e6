"""Debian's Orthanc as a temporary PACS on the loopback interface."""

import http.client
import ipaddress
import json
import socket
import subprocess
import time
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydicom.uid import generate_uid

from tests.exchange.external_tools import require_tool
from tongue_station.domain.pacs import DicomPeer, PacsSettings
from tongue_station.exchange.dicom import make_dataset

LOOPBACK = "127.0.0.1"
IGNORE_UNCLOSED_SOCKETS = pytest.mark.filterwarnings(
    "ignore:unclosed <(socket|ssl):ResourceWarning"
)
"""After a failed connection, pynetdicom leaves its socket to the garbage collector."""


def find_free_ports(count):
    """Return `count` distinct unused loopback ports."""
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


class Orthanc:
    """An Orthanc process with the worklist plugin and its files in `directory`."""

    def __init__(self, directory):
        self.directory, self._process = directory, None
        (directory / "worklist").mkdir(parents=True)
        port, self._http_port = find_free_ports(2)
        self.peer = DicomPeer(LOOPBACK, port, "ARCHIVE")

    def make_settings(self, **changes):
        """Return PACS settings for this server, without TLS unless `changes` enables it."""
        return PacsSettings(**{"archive": self.peer, "worklist": self.peer, "tls": False} | changes)

    def start_server(self, **options):
        """Start with `options` added to the configuration, and wait until the server responds."""
        # Orthanc stores a duplicate only once, so the script logs each instance received.
        script = self.directory / "arrivals.lua"
        script.write_text(
            "function ReceivedInstanceFilter(tags) print('ARRIVED ' .. tags.SOPInstanceUID) "
            "return true end"
        )
        configuration = {
            "StorageDirectory": str(self.directory / "storage"),
            "DicomAet": self.peer.title,
            "DicomPort": self.peer.port,
            "DicomCheckCalledAet": True,
            "DicomAlwaysAllowStore": False,
            "DicomCheckModalityHost": True,
            "DicomModalities": {"station": ["TONGUE", LOOPBACK, 104]},
            "DefaultEncoding": "Utf8",
            "HttpPort": self._http_port,
            "HttpThreadsCount": 2,
            "RemoteAccessAllowed": False,
            "LuaScripts": [str(script)],
            "Plugins": ["/usr/share/orthanc/plugins/libModalityWorklists.so"],
            "Worklists": {"Enable": True, "Database": str(self.directory / "worklist")},
        }
        path = self.directory / "orthanc.json"
        path.write_text(json.dumps(configuration | options))
        with (self.directory / "log").open("ab") as log:
            self._process = subprocess.Popen([require_tool("Orthanc", "orthanc"), path], stderr=log)
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                return self.http_get("/system")
            time.sleep(0.05)
        raise AssertionError((self.directory / "log").read_text())

    def kill_server(self):
        """Kill the process without a clean shutdown, as a power failure would."""
        if self._process:
            self._process.kill()
            self._process.wait()

    def http_get(self, path):
        """Return the response body of the REST resource `path`."""
        with closing(
            http.client.HTTPConnection(LOOPBACK, self._http_port, timeout=30)
        ) as connection:
            connection.request("GET", path)
            return connection.getresponse().read()

    def list_instances(self):
        """Return the tags of each stored instance."""
        ids = json.loads(self.http_get("/instances"))
        return [json.loads(self.http_get(f"/instances/{id_}/simplified-tags")) for id_ in ids]

    def list_received_uids(self):
        """Return the SOP instance UID of every C-STORE received, duplicates included."""
        lines = (self.directory / "log").read_text(errors="replace").splitlines()
        return [line.split()[-1] for line in lines if "ARRIVED" in line]

    def add_worklist_item(
        self, number, name, *, day="20260305", start_time="0930", modality="XC", **attributes
    ):
        """Write a worklist file and return its data set."""
        step = make_dataset(
            Modality=modality,
            ScheduledStationAETitle=attributes.pop("station", "TONGUE"),
            ScheduledProcedureStepStartDate=day,
            ScheduledProcedureStepStartTime=start_time,
            ScheduledProcedureStepID="STEP1",
        )
        defaults = {
            "SpecificCharacterSet": "ISO_IR 192",
            "StudyInstanceUID": generate_uid(),
            "RequestedProcedureID": "PROC1",
            "RequestedProcedureDescription": "舌诊",
            "ScheduledProcedureStepSequence": [step],
        }
        item = make_dataset(**defaults | attributes, PatientID=number, PatientName=name)
        path = self.directory / "worklist" / f"{item.StudyInstanceUID}.wl"
        item.save_as(path, implicit_vr=True)
        return item


def create_certificate(directory, name, address=LOOPBACK):
    """Write a self-signed certificate and its key, and return both paths."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    day = timedelta(1)
    names = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
    builder = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(names, critical=False).sign(key, hashes.SHA256())
    pem, paths = serialization.Encoding.PEM, (directory / f"{name}.crt", directory / f"{name}.key")
    paths[0].write_bytes(certificate.public_bytes(pem))
    key_format = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    paths[1].write_bytes(key.private_bytes(pem, *key_format))
    return tuple(map(str, paths))
