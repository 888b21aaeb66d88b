"""The steps of action.yml, which gives them its inputs as environment variables."""
