"""Folders, to pictures, to features, to the store."""
