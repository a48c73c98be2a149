wbc(BN, CT, gap) :- BN > 6.1, BN =< 7.4, CT > 2.8, CT =< 4.6.
