"""One page about a study: its findings in plain sentences, with the evidence behind them."""

from gaitstyle.report.advice import for_command_line
from gaitstyle.report.labels import find_column
from gaitstyle.report.report import Report, make_report

__all__ = ["Report", "find_column", "for_command_line", "make_report"]
