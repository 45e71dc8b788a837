"""Training members on a cluster's workers, which share no disk with this machine."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from specnet.files import write_whole
from specnet.processes.workers import on_cluster
from specnet.records.arrays import Matrix, Weights
from specnet.records.plan import Plan
from specnet.training.examples import Examples, padded_matrix
from specnet.training.member import Job, TrainedMember, train_member

_Shared = tuple[Plan, Examples, str, str, Sequence[Weights]]
_Task = tuple[int, float, bytes | None]
"""A member's number, its share of a time limit, and the checkpoint that it goes on from."""


def train_on_cluster(job: Job, address: str) -> list[TrainedMember]:
    """A lost worker's member starts again on another. A finished one's checkpoint comes home."""
    count, members = len(job.plan.members), dict[int, TrainedMember]()
    shared = job.plan, job.examples, job.stage, job.device, job.starts
    with on_cluster(address, _train, shared) as workers:
        share = 1 / -(-count // workers.capacity)
        for index in range(count):
            path = job.checkpoint_of(index)
            saved = path.read_bytes() if path and path.exists() else None
            workers.start(index, (index, share, saved))
        while workers.running:
            index, (members[index], saved) = workers.next_result()
            if path := job.checkpoint_of(index):
                write_whole(path, saved)
            job.on_epoch(
                index, members[index].progress.history[-1], members[index].validation_outputs
            )
    return [members[index] for index in range(count)]


def _train(shared: _Shared, task: _Task) -> tuple[TrainedMember, bytes]:
    (plan, examples, stage, device, starts), (index, share, saved) = shared, task
    examples = replace(
        examples, inputs=_aligned(examples.inputs), answers=_aligned(examples.answers)
    )
    with TemporaryDirectory() as folder:
        job = Job(
            plan,
            examples,
            Path(folder),
            stage,
            device,
            lambda *_: None,
            share,
            threading.Event(),
            starts,
        )
        path = job.checkpoint_of(index)
        assert path
        path.parent.mkdir()
        if saved:
            path.write_bytes(saved)
        member = train_member(job, index)
        assert member
        return member, path.read_bytes()


def _aligned(matrix: Matrix) -> Matrix:
    """A matrix that came over the network lies where TensorFlow cannot share it."""
    copy = padded_matrix(*matrix.shape)
    copy[:] = matrix
    return copy
