"""Helpers that know nothing about boxes."""
