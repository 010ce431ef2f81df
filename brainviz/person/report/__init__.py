"""One person's report: a single HTML file that needs no script or network, and prints on two pages."""

from brainviz.person.report.document import REPORT, report_html, write_report

__all__ = ["REPORT", "report_html", "write_report"]
