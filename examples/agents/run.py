"""Three agents exchange Wisconsin theories as text. Python only carries the messages."""

from contextlib import ExitStack
from pathlib import Path

import kbengine

HERE = Path(__file__).resolve().parent
WBC = HERE.parent / "wbc"
THEORIES = {"clinic": "duch", "lab": "hayashi", "registry": "gridex6"}
STRANGERS = {
    "contrarian": "wbc(BN, benign) :- BN > 5.\nwbc(_, malignant).",
    "intruder": "wbc(BN, benign) :- BN > 0, open('notes.txt', write, _).",
    "dreamer": "think(X) :- think(X).\nwbc(BN, benign) :- think(BN).",
}


def agent(name: str) -> kbengine.Engine:
    engine = kbengine.Engine(time_limit=2)
    engine.attach(WBC / "data.csv", target="class", missing="drop")
    engine.load(WBC / f"{THEORIES[name]}.pl", name="mine")
    engine.consult(HERE / "policy.pl")
    return engine


def first(engine: kbengine.Engine, goal: str, **parameters: object) -> dict:
    return engine.query(goal, parameters, limit=1).to_dict()["solutions"][0]


def main() -> None:
    with ExitStack() as stack:
        agents = {name: stack.enter_context(agent(name)) for name in THEORIES}
        post = {
            name: first(engine, "kb_text(mine, Text)")["Text"] for name, engine in agents.items()
        }
        for name, engine in agents.items():
            inbox = post | (STRANGERS if name == "clinic" else {})
            for sender, text in inbox.items():
                if sender != name:
                    heard = first(
                        engine, "hear(Me, From, Text, D)", Me=name, From=sender, Text=text
                    )
                    print(f"{name} hears {sender}: {heard['D']}")
            ally = first(engine, "ally(Peer, Rules)")
            print(f"{name} is nearest to {ally['Peer']}, and has rules {ally['Rules']} for it\n")
        agreed = [first(engine, "agree(Text, Accuracy)") for engine in agents.values()]
    theories = [kbengine.loads(each["Text"]) for each in agreed]
    is_shared = all(kbengine.diff(theories[0], other).equivalent for other in theories[1:])
    print(f"All reach {'the same' if is_shared else 'a different'} consensus,", end=" ")
    print(f"with accuracy {agreed[0]['Accuracy']:.3f}:\n\n{agreed[0]['Text']}", end="")


if __name__ == "__main__":
    main()
