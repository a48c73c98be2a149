% What each agent cares about, and what it does with the theories that its peers send.
% Each agent runs these clauses in an engine of its own, where its theory is called `mine`.

% values(Agent, WIndWeights, LeastRetained): weights are for accuracy, size and coverage.
values(clinic,   wind(1, 1, 1),            0.95).
values(lab,      wind('very-high', 0, 1),  0.99).
values(registry, wind(1, high, 1),         0.95).

% hear(+Me, +Sender, +Text, -Decision): a theory that is not even a candidate is dropped at once.
hear(Me, Sender, Text, Decision) :-
    load_kb(Sender, Text, Status),
    (   Status = refused(Why)
    ->  Decision = refuse(Why)
    ;   similarity(Sender, mine, agreement, Agreement),
        Agreement < 0.8
    ->  unload_kb(Sender),
        Decision = refuse(incompatible)
    ;   values(Me, Weights, Least),
        adoption(mine, Sender, Weights, Least, Verdict),
        keep_as_peer(Verdict, Decision)
    ).

keep_as_peer(adopt, prefer).
keep_as_peer(refuse(Why), peer(Reason)) :-
    functor(Why, Reason, _).

% ally(-Peer, -Rules): my nearest peer, and those of my rules that would do it good.
ally(Peer, Rules) :-
    nearest_peer(mine, sensitive_overlapping, Peer, _),
    findall(Rule, worth_sharing(mine, Peer, Rule, _), Rules).

% agree(-Text, -Accuracy): the majority of my theory and of all that I kept.
agree(Text, Accuracy) :-
    findall(KB, theory(KB), Group),
    consensus(Group, majority, common),
    kb_text(common, Text),
    quality(common, accuracy, Accuracy).
