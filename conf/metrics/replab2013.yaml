# Tables 9 to 12 and 14 of Amigó et al. 2013.
[acc, coverage, entity_corr, reliability, sensitivity, f_rs]
