"""`check`: every linkage failure of a class path, with its cause and its fix."""
