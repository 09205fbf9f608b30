"""The browser's point-light player. Takes plain arrays; needs no network and no kernel."""

from gaitstyle.player.markup import document, pack, scripted_element
from gaitstyle.player.recording import recording_html
from gaitstyle.player.walker import Slider, Walker, walkers_html

__all__ = [
    "Slider",
    "Walker",
    "document",
    "pack",
    "recording_html",
    "scripted_element",
    "walkers_html",
]
