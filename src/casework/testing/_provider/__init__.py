"""A model provider on loopback that follows a script, and is as strict as the real ones."""
