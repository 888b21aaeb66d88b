"""Running a check and recording what was observed."""
