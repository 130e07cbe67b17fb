"""A throwaway certificate authority."""

import datetime
import ipaddress
import secrets
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = _new_name()
        self.file = self._sign(self._name, self._key, x509.BasicConstraints(True, None))

    def issue(self, host: str = "127.0.0.1") -> tuple[Path, Path]:
        """A certificate for a host name or an IPv4 address, and its key."""
        is_address = host[0].isdigit()
        name = x509.IPAddress(ipaddress.ip_address(host)) if is_address else x509.DNSName(host)
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = self._sign(_new_name(), key, x509.SubjectAlternativeName([name]))
        key_file = certificate.with_suffix(".key")
        key_file.write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        return certificate, key_file

    def daemon_keys(self, host: str = "127.0.0.1") -> str:
        """Lines for [daemon]."""
        certificate, key = self.issue(host)
        return f"tls_cert = {certificate}\ntls_key = {key}\ntls_ca = {self.file}\n"

    def _sign(
        self, subject: x509.Name, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType
    ) -> Path:
        now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(days=1)
        builder = x509.CertificateBuilder(
            self._name, subject, key.public_key(), x509.random_serial_number()
        )
        builder = builder.not_valid_before(now - day).not_valid_after(now + day)
        signed = builder.add_extension(extension, critical=False).sign(self._key, hashes.SHA256())
        path = self._folder / f"{secrets.token_hex(6)}.crt"
        path.write_bytes(signed.public_bytes(PEM))
        return path


def _new_name() -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, secrets.token_hex(6))])
