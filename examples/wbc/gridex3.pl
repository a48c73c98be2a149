% Three rules that GridEx extracted from gradient boosting on a 3 x 2 grid of BN and CT, from
% Sabbatini, Sirocchi and Calegari, "Symbolic Knowledge Comparison" (WOA 2024).
% wbc(BN, CT, Class): BN is bare nuclei and CT is clump thickness, each from 1 to 10.

wbc(BN, CT, benign) :- BN =< 4.0, CT =< 5.5.
wbc(BN, CT, malignant) :- BN > 4.0, CT =< 5.5.
wbc(_BN, CT, malignant) :- CT > 5.5.
