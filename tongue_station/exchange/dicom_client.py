"""DICOM network client: C-ECHO, modality worklist C-FIND and C-STORE."""

import logging
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date

from pydicom import Dataset
from pydicom.uid import (
    UID,
    EncapsulatedPDFStorage,
    ExplicitVRLittleEndian,
    ImplicitVRLittleEndian,
    KeyObjectSelectionDocumentStorage,
    SecondaryCaptureImageStorage,
    VLPhotographicImageStorage,
)
from pynetdicom import AE, _config, build_context, evt
from pynetdicom.association import Association
from pynetdicom.status import code_to_category

from tongue_station.domain.pacs import DicomPeer, PacsSettings
from tongue_station.errors import StationError
from tongue_station.exchange.worklist import build_worklist_query
from tongue_station.i18n import tr

MAX_ITEMS = 2000
_CONNECT_TIMEOUT_S = 10
_ASSOCIATION_TIMEOUT_S = 60
"""A busy archive, or one that waits for a reverse DNS lookup, is slow to accept."""
_RESPONSE_TIMEOUT_S = 120
"""Includes the time to send a large photo over a slow connection."""
_VERIFICATION, _WORKLIST = "1.2.840.10008.1.1", "1.2.840.10008.5.1.4.31"
_TRANSFER_SYNTAXES: list[str] = [ExplicitVRLittleEndian, ImplicitVRLittleEndian]
_STORAGE_CLASSES = (
    VLPhotographicImageStorage,
    EncapsulatedPDFStorage,
    SecondaryCaptureImageStorage,
    KeyObjectSelectionDocumentStorage,
)
_DUPLICATE_INSTANCE, _RESOURCE_LIMITATION = 0x0111, 0x0213
_OUT_OF_RESOURCES = range(0xA700, 0xA800)

# Logging a response would decode its text before the character set is known.
_config.LOG_RESPONSE_IDENTIFIERS = False
# Both libraries write patients' names into their log records.
for _library in ("pydicom", "pynetdicom"):
    logging.getLogger(_library).setLevel(logging.CRITICAL + 1)


class PeerError(StationError):
    """The peer is unavailable or misconfigured; the data to be sent is not at fault."""


class PeerBusyError(StationError):
    """The peer is out of resources, so the same request may succeed later."""


class StorageAssociation:
    """An open association with an archive."""

    def __init__(self, association: Association, peer: DicomPeer) -> None:
        self._association, self._peer = association, peer
        self.accepted_classes = {c.abstract_syntax for c in association.accepted_contexts}
        """The UIDs of the SOP classes that the archive stores."""

    def store_instance(self, instance: Dataset) -> None:
        """Send `instance`, and return once the archive has acknowledged that it has it."""
        if instance.SOPClassUID not in self.accepted_classes:
            raise StationError(_format_missing_service(self._peer, instance.SOPClassUID))
        if not self._association.is_established:
            raise _make_no_response_error(self._peer)
        status = self._association.send_c_store(instance)
        if status.get("Status") != _DUPLICATE_INSTANCE:
            _check_status(status, self._peer)


class DicomClient:
    """Opens one association per operation, using the AE title and TLS of `settings`."""

    def __init__(self, settings: PacsSettings) -> None:
        self._settings = settings
        self._entity = entity = AE(settings.title)
        entity.connection_timeout, entity.acse_timeout = _CONNECT_TIMEOUT_S, _ASSOCIATION_TIMEOUT_S
        entity.dimse_timeout = entity.network_timeout = _RESPONSE_TIMEOUT_S
        self._socket: socket.socket | None = None

    def abort_connection(self) -> None:
        """Shut down the open socket, to unblock a call to an unresponsive peer. Thread-safe."""
        # pynetdicom's own abort neither wakes the waiting thread nor ends a stuck send.
        if connection := self._socket:
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def send_echo(self, peer: DicomPeer) -> None:
        """Send C-ECHO; raise `StationError` unless `peer` confirms it."""
        with self._open_association(peer, _VERIFICATION) as association:
            _check_status(association.send_c_echo(), peer)

    @contextmanager
    def open_storage(self, peer: DicomPeer) -> Iterator[StorageAssociation]:
        """Yield an association for each storage class of the station that `peer` accepts."""
        with self._open_association(peer, *_STORAGE_CLASSES) as association:
            yield StorageAssociation(association, peer)

    def query_worklist(self, peer: DicomPeer, day: date) -> list[Dataset]:
        """Return the undecoded responses for the procedures scheduled on `day`."""
        query, items = build_worklist_query(self._settings, day), []
        with self._open_association(peer, _WORKLIST) as association:
            for status, item in association.send_c_find(query, _WORKLIST):
                _check_status(status, peer)
                if item is not None:
                    items.append(item)
                if len(items) > MAX_ITEMS:
                    association.abort()
                    raise StationError(
                        tr("The worklist has over {limit} entries. Narrow it.", limit=MAX_ITEMS)
                    )
        return items

    @contextmanager
    def _open_association(self, peer: DicomPeer, *services: str) -> Iterator[Association]:
        tls = _create_tls_context(self._settings) if self._settings.tls else None
        tls_args = (tls, peer.host) if tls else None
        contexts = [build_context(service, _TRANSFER_SYNTAXES) for service in services]
        handlers: list[evt.EventHandlerType] = [(evt.EVT_CONN_OPEN, self._on_connection_open)]
        try:
            association = self._entity.associate(
                peer.host, peer.port, contexts, peer.title, tls_args=tls_args, evt_handlers=handlers
            )
        except (OSError, UnicodeError) as error:
            raise _make_connection_error(peer, error) from error
        if association.is_rejected:
            raise PeerError(
                tr("{peer} refused the connection. Check both AE titles.", peer=peer.title)
            )
        if association.rejected_contexts and not association.accepted_contexts:
            raise PeerError(_format_missing_service(peer, services[0]))
        if not association.is_established:
            raise _diagnose_failure(peer, tls)
        if self._socket:
            self._socket.settimeout(_RESPONSE_TIMEOUT_S)  # the peer may stop reading
        try:
            yield association
        finally:
            self._socket = None
            association.release()

    def _on_connection_open(self, event: evt.Event) -> None:
        """Retain the socket, so that `abort_connection` also ends the wait for acceptance."""
        transport = event.assoc.dul.socket
        self._socket = transport.socket if transport else None


def _format_missing_service(peer: DicomPeer, uid: str) -> str:
    return tr("{peer} does not offer {service}.", peer=peer.title, service=UID(uid).name)


def _create_tls_context(settings: PacsSettings) -> ssl.SSLContext:
    """Return a context for TLS 1.2 or later that verifies the certificate and host name."""
    try:
        context = ssl.create_default_context(cafile=settings.authority or None)
        # Strict mode refuses a CA without a keyUsage extension, which `openssl req -x509` omits.
        # Signatures, validity periods, CA constraints and the host name are verified without it.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if settings.certificate:
            context.load_cert_chain(settings.certificate, settings.key or None, password="")
    except OSError as error:
        raise PeerError(
            tr("A certificate or key cannot be read. Choose PEM files without a password.")
        ) from error
    return context


def _check_status(status: Dataset, peer: DicomPeer) -> None:
    if "Status" not in status:
        raise _make_no_response_error(peer)
    code = f"{status.Status:04X}"
    if status.Status in _OUT_OF_RESOURCES or status.Status == _RESOURCE_LIMITATION:
        raise PeerBusyError(
            tr("{peer} is out of resources (status {code}).", peer=peer.title, code=code)
        )
    if code_to_category(status.Status) not in ("Success", "Warning", "Pending"):
        raise StationError(tr("{peer} refused it with status {code}.", peer=peer.title, code=code))


def _make_no_response_error(peer: DicomPeer) -> PeerError:
    return PeerError(
        tr("{peer} did not answer. Check that it runs, and its TLS setting.", peer=peer.title)
    )


def _make_connection_error(peer: DicomPeer, error: Exception) -> PeerError:
    address = f"{peer.host}:{peer.port}"
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = error.verify_message
        return PeerError(
            tr(
                "The certificate of {address} is not trusted: {reason}",
                address=address,
                reason=reason,
            )
        )
    return PeerError(
        tr("No connection to {address}. Check the address and the network.", address=address)
    )


def _diagnose_failure(peer: DicomPeer, tls: ssl.SSLContext | None) -> PeerError:
    """Reconnect to find why an association failed, which pynetdicom does not expose."""
    connected = False
    try:
        with socket.create_connection((peer.host, peer.port), _CONNECT_TIMEOUT_S) as connection:
            connected = True
            if tls:
                tls.wrap_socket(connection, server_hostname=peer.host).close()
    except OSError as error:
        if not connected or isinstance(error, ssl.SSLCertVerificationError):
            return _make_connection_error(peer, error)
    return _make_no_response_error(peer)
