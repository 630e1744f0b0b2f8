"""The front door."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from kcfa_fast._adapters.dispatch import call
from kcfa_fast._core.types import Array, Periodic, Progress
from kcfa_fast._kernels.loader import in_use


def inpaint(
    image: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    method: Literal["local", "kcfa", "kcca", "criminisi"] = "local",
    quality: Literal["fast", "balanced", "best"] = "balanced",
    texture: Literal["deep"] | bool | None = None,
    texture_from: ArrayLike | None = None,
    seed: int | None = None,
    categorical: bool | None = None,
    periodic: Periodic | bool | None = None,
    source: ArrayLike | None = None,
    guide: ArrayLike | Literal[False] | None = None,
    channel_axis: int | None = -1,
    patch_size: int | None = None,
    n_clusters: int | None = None,
    n_components: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    out: Array | None = None,
    return_error: Literal["channels"] | bool = False,
) -> Any:
    """Fill the missing pixels of an image from its own textures.

    Parameters
    ----------
    image : array_like, shape (H, W) or (H, W, C)
        Booleans, integers or floats, at any scale. NaN and infinite values outside the mask are left as
        they are and never used. A Dask array gives a lazy one, a DataArray keeps its labels, and a PIL
        palette image gives indices into its palette.
    mask : array_like, shape (H, W) or the image's, optional
        Non-zero means missing. Only a boolean mask marks single channels. By default the image's NaNs and
        infinities, a masked array's mask, and a DataArray's ``_FillValue``.
    method : {"local", "kcfa", "kcca", "criminisi"}
        "local" is kernel regression of each patch on its nearest patches. "kcfa" and "kcca" are Ogawa and
        Haseyama's clustered methods, and "criminisi" copies the best match in the whole image.
    quality : {"fast", "balanced", "best"}
        The trade between time and accuracy.
    texture : bool or "deep", optional
        Whether to copy real texture into all holes, into none, or into those over 20 pixels across. False
        gives the least error, and looks blurred in a deep hole. The default is "deep" for a picture with a
        mask (three or four channels, or 8-bit or 1-bit grey), and False for anything else.
    texture_from : array_like, shape (H, W), optional
        Non-zero marks the only pixels that texture is copied from. A hole's own boundary still sets its tone.
    seed : int, optional
        Each gives another arrangement of the texture. The default is 0.
    categorical : bool, optional
        Whether the values are classes, so that the fill holds only values that exist. By default a few whole
        numbers in constant patches are.
    periodic : bool or (bool, bool), optional
        Whether the image wraps round: on both axes, or for the rows and for the columns. By default only a
        DataArray's longitudes do, if they go round the globe.
    source : array_like, shape (H, W), optional
        Non-zero marks the only pixels that may be learned from.
    guide : array_like, shape (H, W) or (H, W, K), or False, optional
        Further planes of the same place, such as a colour image for a depth map, with NaN for their own gaps.
        Channels with different masks also guide each other, unless this is False.
    channel_axis : int
        The axis of the channels, when the image has three dimensions.
    patch_size : int, optional
        The patches' side, odd and from 3 to 63. By default 17 for "kcfa" and "kcca", and 9 for "criminisi".
    n_clusters : int, optional
        The clusters of training patches for each target of "kcfa" and "kcca", from 1 to 16; by default 4.
    n_components : int, optional
        The latent axes from which each cluster of "kcfa" and "kcca" predicts, found by its eigenproblem. By
        default all, by an equivalent linear system that is many times faster.
    workers : int, optional
        The number of threads; by default, the cores that this process may use. It never changes the result.
    progress : callable, optional
        Called with ``(done, total)`` on the calling thread. An exception from it cancels the call.
    out : ndarray, optional
        Receives the result. It may be the image itself, or a memory map.
    return_error : bool or "channels"
        Also return the predicted error of each pixel, or of each of its channels.

    Returns
    -------
    filled : ndarray
        The image's shape and dtype, with its known pixels unchanged.
    error : ndarray of float32, shape (H, W)
        With ``return_error``: the predicted RMS error over the channels, in the image's units, and 0 on
        known pixels. With "channels" it has the image's shape.

    Examples
    --------
    >>> import numpy as np, kcfa_fast
    >>> stripes = np.tile(np.array([10, 200], np.uint8), (40, 20))
    >>> mask = np.zeros(stripes.shape, bool)
    >>> mask[20, 20:24] = True
    >>> kcfa_fast.inpaint(stripes * ~mask, mask)[20, 20:24].tolist()
    [10, 200, 10, 200]
    """
    return call(in_use, locals())


def inpaint_stack(
    stack: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    kind: Literal["dates", "video", "volume", "batch"],
    times: ArrayLike | None = None,
    method: Literal["local", "kcfa", "kcca", "criminisi"] = "local",
    quality: Literal["fast", "balanced", "best"] = "balanced",
    texture: Literal["deep"] | bool | None = None,
    texture_from: ArrayLike | None = None,
    seed: int | None = None,
    categorical: bool | None = None,
    periodic: Periodic | bool | None = None,
    source: ArrayLike | None = None,
    guide: ArrayLike | Literal[False] | None = None,
    channel_axis: int | None = -1,
    patch_size: int | None = None,
    n_clusters: int | None = None,
    n_components: int | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    out: Array | None = None,
    return_error: Literal["channels"] | bool = False,
) -> Any:
    """Fill the missing pixels of a stack of images, each with the help of the others.

    Parameters
    ----------
    stack : array_like, shape (T, H, W) or (T, H, W, C)
        Of any dtype that `inpaint` takes. A Dask array gives a lazy one, and a DataArray keeps its labels.
    mask : array_like, optional
        One mask for all the frames, or one for each. The same holds for ``source`` and ``guide``.
    kind : {"dates", "video", "volume", "batch"}
        "dates" are registered images of one place, and "video" has frames that are aligned first. In both, a
        frame that shows nothing is interpolated in time. A "volume" is filled along all three axes. A "batch"
        holds unrelated images, each of which gets the result of `inpaint`.
    times : array_like, shape (T,), optional
        Numbers or dates, in any order, for "dates" and "video". By default they are evenly spaced.
    channel_axis : int
        The axis of the channels, when the stack has four dimensions: 1 for (T, C, H, W).

    The other options are those of `inpaint`. Only a "batch" takes methods other than "local". A "volume"
    takes no ``texture``, and a "video" no ``guide``. "dates" get texture only if it is asked for.

    Returns
    -------
    filled : ndarray
        The stack's shape and dtype, with its known pixels unchanged.
    error : ndarray of float32, shape (T, H, W)
        With ``return_error``, as from `inpaint`.

    Examples
    --------
    >>> import numpy as np, kcfa_fast
    >>> dates = np.array([np.full((8, 8), 10.0), np.full((8, 8), np.nan), np.full((8, 8), 50.0)])
    >>> float(kcfa_fast.inpaint_stack(dates, kind="dates", times=[0, 1, 4])[1, 0, 0])
    20.0
    """
    return call(in_use, locals())
