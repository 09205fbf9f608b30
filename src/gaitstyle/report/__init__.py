"""One page about a study: its findings in plain sentences, with the evidence behind them."""

from gaitstyle.report.advice import for_command_line
from gaitstyle.report.report import Report, make_report
from gaitstyle.report.sample import find_column

__all__ = ["Report", "find_column", "for_command_line", "make_report"]
