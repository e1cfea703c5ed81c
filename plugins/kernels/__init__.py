"""Numeric routines that several plugins share."""
