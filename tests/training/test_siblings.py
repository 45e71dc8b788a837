import numpy as np
from helpers import compiled, houses

from specnet.pipeline.examples import encode_examples
from specnet.training import learner
from specnet.training.backend import tf


def test_outputs_that_train_as_one_learn_as_they_would_apart(monkeypatch):
    frame = houses(100).drop(columns=["id", "listed"])
    frame = frame.assign(rent=frame.area**0.5, kind=frame.rooms.mod(3).map("k{}".format))
    frame = frame[["area", "rooms", "price", "rent", "town", "kind"]]
    spec = {
        "columns": {name: {"role": "target"} for name in frame.columns[2:]},
        "model": {"preset": "fast", "blend": False, "depth": 1},
        "train": {"class_weight": "balanced"},
    }
    plan, examples = encode_examples(compiled(spec, frame))
    batch = learner.Minibatch(
        examples.inputs, examples.answers, tf.constant([*range(30), -1]), None
    )

    def learned():
        one = learner.Learner(plan, plan.members[0])
        strengths = tf.zeros(len(one.network.nodes))
        steps = [one.step(batch, tf.constant(1, tf.uint32), strengths) for _ in range(2)]
        return [*steps[-1], *one.forward(batch)]

    network = plan.networks[0]
    assert list(map(len, learner.sibling_groups(network))) == [2, 2, 2]
    together, nodes = learned(), {node.name: node for node in network.nodes}
    apart = [[nodes[name]] for name in network.output_spans]
    monkeypatch.setattr(learner, "sibling_groups", lambda _: apart)
    for one, other in zip(together, learned(), strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-5)
