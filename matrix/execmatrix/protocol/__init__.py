"""The line protocol between the harness and a participant."""
