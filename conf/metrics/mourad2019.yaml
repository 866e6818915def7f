# Table 2 of Mourad et al. 2019, and W-NUT's official accuracy where the files have its class labels.
[acc, acc_161km_or_place, p_micro, r_micro, f1_micro, p_macro, r_macro, f1_macro, median_km, mean_km, official_acc, coverage]
