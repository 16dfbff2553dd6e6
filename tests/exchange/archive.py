"""A scriptable pynetdicom archive and worklist server on the loopback interface."""

from io import BytesIO

from pydicom.filereader import read_dataset
from pydicom.tag import Tag
from pydicom.uid import (
    EncapsulatedPDFStorage,
    ImplicitVRLittleEndian,
    KeyObjectSelectionDocumentStorage,
    VLPhotographicImageStorage,
)
from pynetdicom import AE, evt
from pynetdicom.sop_class import ModalityWorklistInformationFind, Verification

from tests.exchange.orthanc import LOOPBACK
from tongue_station.domain.pacs import DicomPeer, PacsSettings

PHOTO, PDF, NOTE = (
    VLPhotographicImageStorage,
    EncapsulatedPDFStorage,
    KeyObjectSelectionDocumentStorage,
)


class FakeArchive:
    """Collects instances, answering with the next of `statuses` or else with success."""

    def __init__(self):
        self.instances, self.statuses, self.worklist = [], [], []
        self._entity = AE()

    def start_server(self, session, classes=(PHOTO, PDF, NOTE), handlers=(), ssl_context=None):
        """Accept the storage `classes`, and save this server as the PACS of `session`."""
        for uid in (*classes, ModalityWorklistInformationFind, Verification):
            self._entity.add_supported_context(uid, ImplicitVRLittleEndian)
        handlers = [
            (evt.EVT_C_STORE, self._store_instance),
            (evt.EVT_C_FIND, lambda _: ((0xFF00, item) for item in self.worklist)),
            *handlers,
        ]
        server = self._entity.start_server(
            (LOOPBACK, 0), False, ssl_context=ssl_context, evt_handlers=handlers
        )
        peer = DicomPeer(*server.server_address, "ARCHIVE")
        session.pacs.set_settings(PacsSettings(archive=peer, worklist=peer, tls=False))

    def stop_server(self):
        """Shut down the server, if it was started."""
        self._entity.shutdown()

    def take_instances(self):
        """Return the instances stored since the last call."""
        instances, self.instances = self.instances, []
        return instances

    def add_worklist_item(self, number, name, **attributes):
        """Add an item whose values, text in ASCII or bytes, are sent without validation."""
        values = {"StudyInstanceUID": f"2.25.{len(self.worklist) + 1}", **attributes}
        self.worklist.append(_encode_raw(values | {"PatientID": number, "PatientName": name}))

    def _store_instance(self, event):
        status = self.statuses.pop(0) if self.statuses else 0
        if not status:
            instance = event.dataset
            instance.file_meta = event.file_meta
            self.instances.append(instance)
        return status


def _encode_raw(values):
    """Return a data set of undecoded elements, which pydicom writes byte for byte."""
    data = b""
    for tag, value in sorted((Tag(keyword), value) for keyword, value in values.items()):
        value = value if isinstance(value, bytes) else value.encode("ascii")
        value += b" " * (len(value) % 2)
        header = (tag.group, 2), (tag.element, 2), (len(value), 4)
        data += b"".join(number.to_bytes(size, "little") for number, size in header) + value
    return read_dataset(BytesIO(data), True, True)
