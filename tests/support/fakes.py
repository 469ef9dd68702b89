"""Fakes of the torch and TensorFlow types, with only the behavior that matters to boxlap."""

from enum import Enum

import numpy as np


class _DType:
    def __init__(self, array):
        self.is_floating_point, self.itemsize = array.dtype.kind == "f", array.itemsize


class Tensor:
    """A torch tensor: it hashes by identity, and its items are tensors too."""

    def __init__(self, values):
        self._array = np.array(values)
        self.shape, self.ndim, self.dtype = self._array.shape, self._array.ndim, _DType(self._array)

    def tolist(self):
        return self._array.tolist()

    def ravel(self):
        return Tensor(self._array.ravel())

    def __len__(self):
        return len(self._array)

    def __getitem__(self, index):
        return Tensor(self._array[index._array if isinstance(index, Tensor) else index])

    def __lt__(self, number):
        return Tensor(self._array < number)

    def __invert__(self):
        return Tensor(~self._array)

    def __or__(self, other):
        return Tensor(self._array | other._array)

    def nonzero(self):
        return Tensor(np.argwhere(self._array))


class BoundingBoxes(Tensor):
    """A torchvision tensor with a `format` attribute."""

    def __init__(self, values, format):
        super().__init__(values)
        self.format = Enum("BoundingBoxFormat", [format])[format]


class EagerTensor:
    """A TensorFlow tensor: it has no `tolist` and no hash, and `==` returns a tensor."""

    def __init__(self, values):
        self._array = np.array(values)

    def numpy(self):
        return self._array[()]

    def __iter__(self):
        return map(EagerTensor, self._array)

    def __eq__(self, other):
        return EagerTensor(self._array == other)


class ResultBoxes:
    """Like Ultralytics' wrapper of a tensor, `numpy()` and indexing return another wrapper."""

    def numpy(self):
        return ResultBoxes()

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return ResultBoxes()
