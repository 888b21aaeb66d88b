"""Sample reports in ae-framework's summary formats."""
