"""``python -m gaitstyle``: the same as the command ``gaitstyle``."""

from gaitstyle.cli import main

if __name__ == "__main__":
    main()
