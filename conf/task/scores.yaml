# Tables, rank correlations and the proportion test from published scores alone.
kind: scores
sample: scores
