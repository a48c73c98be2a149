% Four rules after Hayashi and Nakano (2015), as compared in
% Sabbatini, Sirocchi and Calegari, "Symbolic Knowledge Comparison" (WOA 2024).
% wbc(BN, CT, Class): BN is bare nuclei and CT is clump thickness, each from 1 to 10.

wbc(BN, _CT, benign) :- BN =< 1.5.
wbc(BN, CT, malignant) :- BN > 1.5, CT > 4.5.
wbc(BN, CT, malignant) :- BN > 6.5, CT =< 4.5.
wbc(BN, CT, benign) :- BN > 1.5, BN =< 6.5, CT =< 4.5.
