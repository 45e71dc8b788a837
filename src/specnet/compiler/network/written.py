"""The network of a `sequential` or `functional` model, as the spec writes it."""

from specnet.compiler.features import default_input
from specnet.compiler.network import outputs, wiring
from specnet.compiler.network.graph import LayerGraph
from specnet.compiler.network.outputs import OutputRequest
from specnet.compiler.network.shapes import stock_layers
from specnet.compiler.network.wired import Wired
from specnet.compiler.network.wiring import FEATURES
from specnet.compiler.prepare.entries import unknown_column
from specnet.compiler.prepare.prepared import Prepared
from specnet.compiler.prepare.settings import unsuited_choice
from specnet.diagnostics import Key, Problems, errors
from specnet.diagnostics.wording import listed, quoted
from specnet.encoding.inputs import Encoded, FeatureInput
from specnet.parsing.names import Names
from specnet.records.plan import Feature, Network, Output, Schedule, Target
from specnet.spec.columns import Role
from specnet.spec.model import Functional, Sequential, Written


class WrittenBuilder:
    def __init__(self, prepared: Prepared, model: Written) -> None:
        self._prepared, self._model = prepared, model
        self._wired = {one.name: one for one in wiring.wire(model)}
        self._stock: dict[str, Wired] = {}
        """The same with blocks expanded, once the inputs' widths are known."""
        self.graph = LayerGraph([*wiring.input_names(model), *self._wired])
        self.tempers = False
        self._names = Names(prepared.table.names)

    def feature_inputs(self) -> dict[str, list[FeatureInput]]:
        """For each feature, the inputs that it feeds."""
        prepared, problems = self._prepared, Problems()
        feature_inputs: dict[str, list[FeatureInput]] = {}
        inputs = self._model.inputs if isinstance(self._model, Functional) else {}
        for input, entry in inputs.items():
            key = ("model", "inputs", input)
            for name in self._resolve(entry.columns, "feature", (*key, "columns"), problems):
                column, at = prepared.table[name], (*key, "encoding")
                problems += unsuited_choice(entry.encoding, column.type.name, quoted(name), at)
                feature_input = (
                    FeatureInput(input, entry.encoding, at)
                    if entry.encoding
                    else default_input(prepared, column, input)
                )
                feature_inputs.setdefault(name, []).append(feature_input)
        problems.raise_any()
        rest = [
            column for column in prepared.columns("feature") if column.name not in feature_inputs
        ]
        if rest and not any(FEATURES in one.sources for one in self._wired.values()):
            raise errors.BAD_GRAPH.error(
                f"no layer takes the input {quoted(FEATURES)}, which holds "
                f"{listed(c.name for c in rest)}",
                f'feed it to a layer with from = "{FEATURES}", or give those columns '
                'role = "ignore"',
                ("model", "layers"),
            )
        return feature_inputs | {
            column.name: [default_input(prepared, column, FEATURES)] for column in rest
        }

    def requests(self) -> list[OutputRequest]:
        prepared, problems = self._prepared, Problems()
        targets, loss = prepared.named("target"), prepared.spec.train.loss
        if not isinstance(self._model, Functional) or not self._model.outputs:
            [last] = wiring.output_names(self._model, list(self._wired.values()))
            return [OutputRequest(last, tuple(targets), loss)]
        requests = []
        for node, output in self._model.outputs.items():
            key = ("model", "outputs", node)
            names = self._resolve(output.targets, "target", (*key, "targets"), problems)
            types = {name: prepared.target_learning[name] for name in names}
            problems += (
                outputs.unsuited_metrics(output.metrics, types, (*key, "metrics")) if names else []
            )
            loss_key = (*key, "loss") if output.loss else ("train", "loss")
            metrics = tuple(output.metrics)
            requests.append(
                OutputRequest(
                    node, tuple(names), output.loss or loss, loss_key, output.loss_weight, metrics
                )
            )
        problems.raise_any()
        for name in targets:
            if (count := sum(name in request.targets for request in requests)) != 1:
                message = f"{count or 'no'} outputs predict the target {quoted(name)}"
                help = "list each target in exactly one output"
                problems.append(errors.UNSUITED_OUTPUT(message, help, ("model", "outputs")))
        if not any(request.loss_weight for request in requests):
            message = "every output has a `loss_weight` of zero"
            problems.append(errors.NOTHING_TO_LEARN(message, "raise one", ("model", "outputs")))
        problems.raise_any()
        return requests

    def network(
        self,
        features: tuple[Feature, ...],
        encoded: list[Encoded],
        requests: list[OutputRequest],
        targets: dict[str, Target],
    ) -> Network:
        graph, problems, settled = self._laid_out(encoded), Problems(), []
        for request in requests:
            with problems.gathering():
                predicted = [targets[name] for name in request.targets]
                settled.append(self._output(request, graph.shapes[request.node][-1], predicted))
        problems.raise_any()
        learning = [node for node in graph.nodes if node.layer.type != "batch_normalization"]
        if not any(node.parameters for node in learning):
            message = "the network has nothing to learn"
            raise errors.BAD_GRAPH.error(message, "add a dense layer", ("model", "layers"))
        # A `keras.Sequential` can neither branch nor hold one layer twice.
        is_plain = not any(one.block or one.shares for one in self._wired.values())
        is_stack = is_plain and isinstance(self._model, Sequential)
        return graph.network(settled, tuple(self._wired) if is_stack else ())

    def schedule(self, written: Schedule) -> Schedule:
        return written

    def _laid_out(self, encoded: list[Encoded]) -> LayerGraph:
        wired, inputs = list(self._wired.values()), wiring.input_names(self._model)
        graph, entering = self.graph, {}
        for name in inputs:
            takers = [one for one in wired if name in one.sources]
            if pieces := graph.add_features(name, [one for one in encoded if one.input == name]):
                entering[name] = graph.joined(pieces)
            elif takers:
                message = f"the input {quoted(name)} is empty: no feature with any values feeds it"
                raise errors.BAD_GRAPH.error(message, "feed this from elsewhere", takers[0].key)
        shapes = {name: graph.shapes[node] for name, node in entering.items()}
        self._stock = {one.name: one for one in stock_layers(wired, shapes)}
        for one in self._stock.values():
            sources = [entering.get(source, source) for source in one.sources]
            graph.add(one.layer, *sources, name=one.name, shares=one.shares)
        return graph

    def _output(self, request: OutputRequest, width: int, targets: list[Target]) -> Output:
        last = self._stock[request.node]
        task = outputs.task_of(last, width, targets, request.loss)
        problems, loss = Problems(), outputs.USUAL_LOSSES[task]
        with problems.gathering():
            loss = outputs.settled_loss(self._prepared, request, task, targets)
        with problems.gathering():
            activation = outputs.activation_of(request.node, self._stock)
            outputs.check_activation(self._prepared, last, activation, task, loss, targets)
        problems.raise_any()
        return request.output(task, loss)

    def _resolve(self, patterns: list[str], role: Role, at: Key, problems: Problems) -> list[str]:
        """The columns that the patterns name. A wildcard passes over columns of other roles."""
        entries, found = self._prepared.entries, []
        for position, pattern in enumerate(patterns):
            matches = self._names.matching(pattern)
            fitting = [name for name in matches if entries[name].role == role]
            if not matches:
                problems.append(unknown_column(pattern, list(entries), (*at, position)))
            elif not fitting:
                message = (
                    f"{quoted(matches[0])} is not a {role}: its role is "
                    f"{quoted(entries[matches[0]].role)}"
                )
                problems.append(
                    errors.TWO_ROLES(message, "remove it here, or change its role", (*at, position))
                )
            found += fitting
        return list(dict.fromkeys(found))
