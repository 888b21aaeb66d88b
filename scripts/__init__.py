"""Jobs behind the nox sessions. They are not part of the package."""
