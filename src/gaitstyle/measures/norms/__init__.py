"""Norms from controls, and how far a walk lies from them."""
