"""The seven networks of Yeo et al. (2011)."""

#: Short name to full name, in display order.
NETWORKS = {
    "VIS": "Visual",
    "SMN": "Somatomotor",
    "DAN": "Dorsal attention",
    "VAN": "Ventral attention",
    "LIM": "Limbic",
    "CON": "Control",
    "DMN": "Default mode",
}
