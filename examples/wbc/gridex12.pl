% Twelve rules that GridEx extracted from gradient boosting on a 7 x 5 grid of BN and CT, from
% Sabbatini, Sirocchi and Calegari, "Symbolic Knowledge Comparison" (WOA 2024).
% wbc(BN, CT, Class): BN is bare nuclei and CT is clump thickness, each from 1 to 10.

wbc(BN, CT, benign) :- BN =< 2.3, CT > 4.6, CT =< 6.4.
wbc(BN, CT, benign) :- BN > 6.1, BN =< 7.4, CT > 6.4, CT =< 8.2.
wbc(BN, CT, malignant) :- BN > 6.1, BN =< 7.4, CT > 8.2.
wbc(BN, CT, malignant) :- BN > 8.7, CT > 8.2.
wbc(BN, CT, malignant) :- BN > 6.1, BN =< 8.7, CT =< 2.8.
wbc(BN, CT, benign) :- BN =< 3.6, CT > 2.8, CT =< 4.6.
wbc(BN, CT, malignant) :- BN > 3.6, BN =< 6.1, CT > 2.8, CT =< 4.6.
wbc(BN, CT, benign) :- BN =< 6.1, CT =< 2.8.
wbc(BN, CT, malignant) :- BN > 8.7, CT =< 8.2.
wbc(BN, CT, malignant) :- BN > 7.4, BN =< 8.7, CT > 2.8.
wbc(BN, CT, malignant) :- BN > 2.3, BN =< 7.4, CT > 4.6, CT =< 6.4.
wbc(BN, CT, malignant) :- BN =< 6.1, CT > 6.4.
