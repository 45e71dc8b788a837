"""The front end for `auto`."""

from specnet.compiler import outputs
from specnet.compiler.features import usual_use
from specnet.compiler.graph import Graph
from specnet.compiler.outputs import Tie
from specnet.records.plan import Network
from specnet.spec.layers import Dense


class AutoFrontEnd:
    def __init__(self, prepared, model):
        self._prepared = prepared

    def ties(self):
        return [
            Tie(f"output_{i}", (n,), None) for i, n in enumerate(self._prepared.named("target"))
        ]

    def uses(self):
        return {
            c.name: [usual_use(self._prepared, c, "features")]
            for c in self._prepared.columns("feature")
        }

    def network(self, encoded, ties, targets):
        g = Graph()
        h = g.add(Dense(units=64, activation="relu"), g.joined(g.add_features("features", encoded)))
        outs = []
        for tie in ties:
            t = targets[tie.targets[0]]
            task = "binary" if t.is_binary else "multiclass" if t.levels else "regression"
            g.add(
                Dense(
                    units=len(t.levels) if task == "multiclass" else 1,
                    activation=outputs.ACTIVATIONS[task],
                ),
                h,
                name=tie.node,
            )
            outs.append(tie.output(task, outputs.USUAL_LOSSES[task]))
        return Network(inputs=tuple(g.inputs), nodes=tuple(g.nodes), outputs=tuple(outs))

    def schedule(self, schedule):
        return schedule.model_copy(update={"epochs": 10})
