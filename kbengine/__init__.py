"""Explain, compare and score Prolog knowledge bases."""
