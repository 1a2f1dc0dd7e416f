"""What the tests share. docs/testing.md describes each module."""
