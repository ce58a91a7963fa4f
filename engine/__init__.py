"""An entity-component-system animation engine."""
