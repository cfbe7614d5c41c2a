"""The outside world: settings, clusters, the server, files and reports."""
