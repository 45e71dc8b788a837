"""One member's Keras layers and optimiser, and what they do with one batch."""

from collections.abc import Iterator
from contextlib import contextmanager

from specnet.evaluation.losses import pinball
from specnet.records.plan import MUON_ADAM, Member, Node, Plan
from specnet.training import noise
from specnet.training.backend import keras, tf
from specnet.training.losses import row_loss
from specnet.training.muon_adam import MuonAdamOptimizer
from specnet.training.network import Tensor, build_member, to_keras, walk
from specnet.training.siblings import sibling_groups, side_by_side

_SPREAD_QUANTILE, _SMALL_SPREAD = 0.95, 0.01


class Minibatch:
    """Rows gathered by position. A short batch is padded with -1, which counts for nothing."""

    def __init__(self, inputs: Tensor, answers: Tensor, positions: Tensor, starts: Tensor) -> None:
        """`starts` holds the first column of each of the member's own inputs."""
        self.is_real = positions >= 0
        self.real = tf.cast(self.is_real, tf.float32)
        self.count = tf.reduce_sum(self.real)
        rows = tf.where(self.is_real, positions, positions[0])
        self.inputs, self.answers = tf.gather(inputs, rows), tf.gather(answers, rows)
        self.starts = starts


class Learner:
    def __init__(self, plan: Plan, member: Member) -> None:
        self.member, self.network = member, plan.network_of(member)
        self._entries, spans = plan.inputs_of(member), plan.input_spans
        self.shared_spans = {n: spans[n] for n in self._entries if n not in member.own_inputs}
        # Members' own inputs lie in different columns, so their places are not compiled in.
        self.own_starts = [spans[name].start for name in member.own_inputs.values()]
        self.model, self.layers = build_member(plan, member)
        trainable = {
            f"{name}/{variable.name}": variable
            for name, layer in self.layers.items()
            for variable in layer.trainable_weights
        }
        self.trainable, settings = list(trainable.values()), member.schedule.optimizer
        self.optimizer = (
            MuonAdamOptimizer(settings, list(trainable))
            if settings.type == MUON_ADAM
            else to_keras(settings, keras.optimizers)
        )
        self.optimizer.build(self.trainable)
        self.model.optimizer = self.optimizer
        weights = [variable for layer in self.layers.values() for variable in layer.weights]
        self.variables: list[keras.Variable] = [*weights, *self.optimizer.variables]
        self._ends = sibling_groups(self.network)

    @property
    def input_widths(self) -> dict[str, int]:
        return {name: len(entry.slots) for name, entry in self._entries.items()}

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """Under `use_ema`, the layers hold their weights' moving average for the block."""
        raw = [(one, one.numpy()) for one in self.trainable] if self.optimizer.use_ema else []
        self.optimizer.finalize_variable_values(self.trainable)
        try:
            yield
        finally:
            for variable, value in raw:
                variable.assign(value)

    def step(self, batch: Minibatch, key: Tensor, strengths: Tensor) -> tuple[Tensor, Tensor]:
        """Learn from the batch. Gives its loss and outputs from before the update."""
        key = noise.derive(key, self.optimizer.iterations.value)
        with tf.GradientTape() as tape:
            loss, outputs = self.forward(batch, (key, strengths))
            total = loss + self._spread_loss(batch, outputs) if self.network.spreads else loss
        gradients = tape.gradient(total, self.trainable, unconnected_gradients="zero")
        self.optimizer.apply(
            [tf.convert_to_tensor(gradient) for gradient in gradients], self.trainable
        )
        return loss, outputs

    def forward(
        self, batch: Minibatch, randomness: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """The batch's loss, as Keras would give it without the padding, and its outputs.

        With `randomness` the layers are in training mode.
        """
        network, is_training = self.network, randomness is not None
        penalties = [v.regularizer(v) for v in self.trainable if v.regularizer is not None]
        positions = {node.name: at for at, node in enumerate(network.nodes)}

        def call(node: Node, fed: Tensor) -> Tensor:
            layer = self.layers[node.shares or node.name]
            fed = tf.nest.map_structure(tf.stop_gradient, fed) if node.is_detached else fed
            if noise.strength_of(node.layer) is not None:
                if randomness is None:
                    return fed
                key, at = randomness[0], positions[node.name]
                return noise.disturb(node.layer, fed, randomness[1][at], noise.derive(key, at))
            if node.layer.type == "batch_normalization":
                return layer.call(fed, training=is_training, mask=batch.is_real)
            value = layer.call(fed)
            if layer.activity_regularizer is not None:
                penalties.append(
                    layer.activity_regularizer(value * batch.real[:, None]) / batch.count
                )
            return value

        joined = {node.name for group in self._ends if group[1:] for node in group}
        alone = [node for node in network.nodes if node.name not in joined]
        values = walk(alone, self._inputs_in(batch), call)
        ends = [
            side_by_side([self.layers[node.name] for node in group], values[group[0].sources[0]])
            if group[1:]
            else values[group[0].name]
            for group in self._ends
        ]
        penalties += self._output_losses(batch, ends, is_training=is_training)
        return tf.add_n(penalties), tf.concat(ends, axis=1)

    def _output_losses(
        self, batch: Minibatch, ends: list[Tensor], *, is_training: bool
    ) -> Iterator[Tensor]:
        """One for each group of outputs."""
        network, at = self.network, 0
        spans, units = network.output_spans, network.output_width
        for group, given in zip(self._ends, ends, strict=True):
            if at == len(network.outputs):  # The rest are spreads.
                return
            output, shape = network.outputs[at], [-1, group[0].width]
            true = batch.answers[:, spans[group[0].name].start : spans[group[-1].name].stop]
            losses = row_loss(output)(tf.reshape(true, shape), tf.reshape(given, shape))
            weights = batch.real[:, None]
            if batch.answers.shape[1] > units:
                own = slice(units + at, units + at + len(group)) if is_training else slice(-1, None)
                weights *= batch.answers[:, own]
            by_row = tf.reshape(losses, [-1, len(group)]) * weights
            yield output.loss_weight * tf.reduce_sum(by_row) / batch.count
            at += len(group)

    def _spread_loss(self, batch: Minibatch, outputs: Tensor) -> Tensor:
        """Teaches each spread the distance from the prediction to two outer quantiles."""
        network, spans = self.network, self.network.output_spans
        starts = {output.targets[0]: spans[output.node].start for output in network.outputs}
        columns = [starts[target] for target in network.spreads]
        true, given = (tf.gather(x, columns, axis=1) for x in (batch.answers, outputs))
        misses = (true - tf.stop_gradient(given))[:, :, None]
        # (rows, targets, 2)
        spreads = tf.reshape(outputs[:, -2 * len(columns) :], [-1, len(columns), 2])
        errors = pinball(misses * [-1.0, 1.0] - spreads, _SPREAD_QUANTILE)
        # Counted in spreads, so that quiet rows matter as much as wild ones.
        units = tf.stop_gradient(spreads) + _SMALL_SPREAD
        return tf.reduce_sum(errors / units * batch.real[:, None, None]) / batch.count

    def _inputs_in(self, batch: Minibatch) -> dict[str, Tensor]:
        parts = {name: batch.inputs[:, span] for name, span in self.shared_spans.items()}
        for at, name in enumerate(self.member.own_inputs):
            size = [batch.inputs.shape[0], self.input_widths[name]]
            parts[name] = tf.slice(batch.inputs, [0, batch.starts[at]], size)
        return {
            name: tf.cast(part, tf.int32) if self._entries[name].is_index else part
            for name, part in parts.items()
        }
