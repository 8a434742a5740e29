"""Runs among the peers. Mem0 as it ships, on local Qdrant, with the gateway's embedding model and no language model."""

import json
import os
import sys
import time
from pathlib import Path

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from mem0 import Memory

given, folder = json.load(sys.stdin), Path(os.environ["MEM0_DIR"])
model = ModelSource(hf=given["model"])
TextEmbedding.add_custom_model("same", PoolingType.MEAN, True, model, dim=384, model_file=given["file"])
store = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
memory = Memory.from_config(
    {
        "embedder": {"provider": "fastembed", "config": {"model": "same", "embedding_dims": 384}},
        "vector_store": {"provider": "qdrant", "config": store},
        # Never called.
        "llm": {"provider": "openai", "config": {"api_key": "none", "openai_base_url": given["provider"]}},
    }
)
stored = memory.vector_store.client.count(memory.vector_store.collection_name).count
for said in given["messages"][stored:]:
    memory.add([said], user_id="ana", infer=False)

times = []
for query in given["queries"]:
    start = time.perf_counter()
    found = memory.search(query, filters={"user_id": "ana"})["results"]
    times.append((time.perf_counter() - start) * 1000)
    assert found
print(json.dumps(times))
