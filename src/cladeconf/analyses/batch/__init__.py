"""The same analysis of many genes."""

from cladeconf.analyses.batch.running import batch

__all__ = ["batch"]
