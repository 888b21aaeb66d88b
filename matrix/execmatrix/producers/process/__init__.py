"""Running one tool's process and passing its streams on."""
