"""The packed arrays behind the components."""
