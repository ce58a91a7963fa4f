"""The esper processors that make up a tick."""
