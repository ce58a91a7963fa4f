"""Tables: the packed arrays behind the components."""
