"""Entities and their bookkeeping: the adapter to esper, the registry and the pipeline."""
