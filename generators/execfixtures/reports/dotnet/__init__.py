"""The reports of .NET test runners."""
