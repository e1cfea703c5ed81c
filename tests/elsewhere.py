"""A pretend GPU. Its tensors say `meta` and hold real numbers, and refuse to meet the CPU's."""

from contextlib import contextmanager

import torch
from torch.overrides import TorchFunctionMode
from torch.utils import _pytree
from torch.utils._python_dispatch import TorchDispatchMode

DEVICE = "meta"


class Elsewhere(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, held.shape, dtype=held.dtype, device=DEVICE, **layout
        )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        leaves = _pytree.tree_leaves((args, kwargs))
        there = any(isinstance(leaf, cls) for leaf in leaves)
        stray = [leaf for leaf in leaves if type(leaf) is torch.Tensor and leaf.ndim]
        if there and stray and func is not torch.ops.aten.copy_.default:
            raise RuntimeError(f"{func} got tensors on two devices")
        held, named = _pytree.tree_map_only(cls, lambda t: t.held, (args, dict(kwargs or {})))
        if named.get("device") is not None:
            there, named["device"] = named["device"].type == DEVICE, torch.device("cpu")
        result = func(*held, **named)
        if held and result is held[0] and func._schema.is_mutable:
            return args[0]
        return _pytree.tree_map_only(torch.Tensor, cls, result) if there else result


class _Operations(TorchDispatchMode):
    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        return Elsewhere.__torch_dispatch__(func, types, args, kwargs)


class _Transfers(TorchFunctionMode):
    """Those that torch does not dispatch."""

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if func in (torch.as_tensor, torch.tensor) and str(kwargs.get("device")) == DEVICE:
            return func(*args, **kwargs | {"device": "cpu"}).to(DEVICE)
        if func is torch.Tensor.numpy and kwargs.get("force"):
            return args[0].detach().cpu().numpy()
        if func is torch.Tensor.__setitem__ and not isinstance(args[2], torch.Tensor):
            args = *args[:2], args[0].new_full((), args[2])
        return func(*args, **kwargs)


@contextmanager
def pretending():
    with _Transfers(), _Operations():
        yield
