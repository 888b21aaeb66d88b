"""Other tools' formats: one reader each, and a writer for those that we export."""
