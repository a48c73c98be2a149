% Three rules after Duch, Adamczak and Grabczewski (2001), as compared in
% Sabbatini, Sirocchi and Calegari, "Symbolic Knowledge Comparison" (WOA 2024).
% wbc(BN, CT, Class): BN is bare nuclei and CT is clump thickness, each from 1 to 10.

wbc(BN, _CT, malignant) :- BN > 5.5.
wbc(_BN, CT, malignant) :- CT > 6.5.
wbc(BN, CT, benign) :- BN =< 5.5, CT =< 6.5.
