"""A module for each outside runtime, each behind the extra of the same name."""

from ._sdks import reply_from

__all__ = ["reply_from"]
