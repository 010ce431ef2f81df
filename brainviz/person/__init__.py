"""One person: their risk after each scan, its reasons, their place among peers, and the printed report."""
