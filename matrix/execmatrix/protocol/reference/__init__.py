"""Our own implementation of the four roles."""
