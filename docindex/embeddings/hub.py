"""Models of the Hugging Face hub. Only `download` uses the network."""

import re
from collections.abc import Callable
from pathlib import Path

from docindex.embeddings.encoder import GRAPHS, SETTINGS, WEIGHTS_SUFFIX
from docindex.errors import ModelError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w.-]*))?", re.ASCII)
"""`owner/name`, perhaps with `@revision`."""


def cached_folder(name: str, revision: str) -> Path | None:
    """The model's folder in the hub's cache, if it is there. The client takes 0.3 s to import, so it is not asked."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots", revision)
    is_whole = (folder / "tokenizer.json").is_file() and any((folder / graph).is_file() for graph in GRAPHS)
    return folder if is_whole else None


def fetch(name: str, revision: str | None, on_note: Callable[[str], None]) -> Path:
    """The model's folder, which is named for its commit. A commit that is in the cache needs no network."""
    return (cached_folder(name, revision) if revision else None) or download(name, revision, on_note)


def download(name: str, revision: str | None, on_note: Callable[[str], None]) -> Path:
    """Fetch whichever of the model's files the cache lacks."""
    from huggingface_hub import hf_hub_download, model_info
    from huggingface_hub.errors import HfHubHTTPError

    on_note(f"Fetching the model {name} from the Hugging Face hub. No document leaves this machine.")
    try:
        info = model_info(name, revision=revision, timeout=30)
        files = {file.rfilename for file in info.siblings or ()}
        graph = next((graph for graph in GRAPHS if graph in files), None)
        if graph is None or "tokenizer.json" not in files:
            raise ModelError(f"{name} lacks an ONNX graph or tokenizer.json. Choose a model such as {DEFAULT_MODEL}.")
        others = files.intersection([*SETTINGS, graph + WEIGHTS_SUFFIX])
        for file in *sorted(others), graph:  # The graph comes last: it marks a whole model.
            path = Path(hf_hub_download(name, file, revision=info.sha))
    except ModelError:
        raise
    except Exception as error:  # The client lets the errors of its HTTP library through, and has changed that library.
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            what = f"{name}@{revision}" if revision else name
            raise ModelError(f"There is no folder {name}, and the hub has no model {what} that you may read.") from None
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ModelError(
            f"Cannot fetch {name}: {cause}. Try again with a network, or give --model a folder that has the model."
        ) from None
    return path.parents[graph.count("/")]
