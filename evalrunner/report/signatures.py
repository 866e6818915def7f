"""Compares the signatures of several evaluations, field by field."""

from collections.abc import Sequence

SIGNATURE_SEPARATOR = " | "


def find_shared_signature(signatures: Sequence[str]) -> str:
    """Return the signature that consists of the fields that all of `signatures` have."""
    field_lists = [signature.split(SIGNATURE_SEPARATOR) for signature in signatures]
    return SIGNATURE_SEPARATOR.join(field for field in field_lists[0] if all(field in other for other in field_lists))


def list_own_fields(signature: str, shared_signature: str) -> list[str]:
    """Return the fields of `signature` that `shared_signature` lacks."""
    shared_fields = shared_signature.split(SIGNATURE_SEPARATOR)
    return [field for field in signature.split(SIGNATURE_SEPARATOR) if field not in shared_fields]
