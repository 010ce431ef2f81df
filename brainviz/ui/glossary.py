"""The terms that get a tooltip wherever `ui.text` shows them."""

#: A regular expression for each term, as JavaScript reads it, and its meaning.
TERMS = {
    "AUCs?": "Area under the ROC curve: the chance that a positive person scores above a negative one. "
    "0.5 is guessing, and 1 is perfect.",
    "ROC": "Sensitivity against false positives, over every threshold of the score.",
    "[Hh]eld[- ]out": "From a model that never saw that person in training.",
    "[Ss]ensitivity": "The share of the positive people who are called positive.",
    "[Ss]pecificity": "The share of the negative people who are called negative.",
    "95% (CI|intervals?)": "The range of values that fits the data, given who happened to be sampled.",
    "FDR": "False discovery rate: the share of the significant results that is expected to be false.",
    "DeLong": "A test of whether two models' AUCs differ, on the same people.",
    "Bayes factor": "How many times likelier the data are with a link than without. From 1/3 to 3 is inconclusive.",
    "PC[12]": "The manifold's two axes. PC1 rises toward the last stage; PC2 is whatever else varies most.",
    "[Cc]onnectomes?": "The strength of the connection between every pair of brain regions.",
    "[Tt]angent-space": "Connectivity measured against the training cohort's mean, which makes edges less redundant.",
    "SDE-GNN": "The progression model: a graph neural network whose weights evolve between scans by a stochastic "
    "differential equation.",
    "[Aa]blations?": "The model with one part taken out, to see what that part adds.",
    "MMSE": "Mini-Mental State Examination, from 0 to 30. Lower is worse.",
    "[Cc]entiloid": "Amyloid on PET: 0 is typical of young controls, and 100 of Alzheimer's dementia.",
    "CSF": "Cerebrospinal fluid.",
    "HC": "Healthy control.",
    "SCI": "Subjective cognitive impairment: complaints, with normal test results.",
    "MCI": "Mild cognitive impairment.",
    "ADD": "Alzheimer's disease dementia.",
}
