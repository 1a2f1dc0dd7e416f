"""`python -m classloader`."""

from .cli import console

console()
