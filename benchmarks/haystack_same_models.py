"""A usual Haystack pipeline on the models of Canon's default reader. compare.py runs it with the peers' Python.

    python haystack_same_models.py DOCS QUESTIONS.jsonl

It searches by words and by meaning, reranks, and has Flan-T5 write an answer from the best three paragraphs. That is
less than Canon does: it cites no sentence, and gives no confidence. The last line is the seconds for each question.
"""

import json
import os
import sys
import time
from pathlib import Path

os.environ.update(HAYSTACK_TELEMETRY_ENABLED="False", HF_HUB_DISABLE_TELEMETRY="1")

from haystack import Document, Pipeline, component
from haystack.components.joiners import DocumentJoiner
from haystack.components.retrievers.in_memory import InMemoryBM25Retriever, InMemoryEmbeddingRetriever
from haystack.document_stores.in_memory import InMemoryDocumentStore
from haystack_integrations.components.embedders import sentence_transformers as embedders
from haystack_integrations.components.rankers.sentence_transformers import SentenceTransformersSimilarityRanker
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

EMBEDDER, RERANKER, READER = "intfloat/e5-small-v2", "cross-encoder/ms-marco-MiniLM-L6-v2", "google/flan-t5-large"


@component
class Writer:
    """Haystack's own generators take only chat models."""

    def __init__(self):
        self.tokenizer, self.model = (
            AutoTokenizer.from_pretrained(READER),
            AutoModelForSeq2SeqLM.from_pretrained(READER),
        )

    @component.output_types(answer=str)
    def run(self, query: str, documents: list[Document]):
        text = "\n".join(document.content for document in documents)
        prompt = f'{text}\n\nIf the question is unanswerable, say "unanswerable". {query}'
        [reply] = self.model.generate(**self.tokenizer(prompt, return_tensors="pt"), max_new_tokens=24)
        return {"answer": self.tokenizer.decode(reply, skip_special_tokens=True)}


def pipeline_over(folder):
    lines = (line for path in sorted(folder.iterdir()) for line in path.read_text("utf-8").splitlines())
    paragraphs = [Document(content=line) for line in dict.fromkeys(lines) if line.strip()]
    store = InMemoryDocumentStore()
    embedder = embedders.SentenceTransformersDocumentEmbedder(model=EMBEDDER, prefix="passage: ")
    embedder.warm_up()
    store.write_documents(embedder.run(paragraphs)["documents"])
    pipeline = Pipeline()
    for name, part in {
        "vector": embedders.SentenceTransformersTextEmbedder(model=EMBEDDER, prefix="query: ", progress_bar=False),
        "meaning": InMemoryEmbeddingRetriever(store, top_k=10),
        "words": InMemoryBM25Retriever(store, top_k=10),
        "both": DocumentJoiner(),
        "ranker": SentenceTransformersSimilarityRanker(model=RERANKER, top_k=3),
        "writer": Writer(),
    }.items():
        pipeline.add_component(name, part)
    pipeline.connect("vector.embedding", "meaning.query_embedding")
    for source, target in (("meaning", "both"), ("words", "both"), ("both", "ranker"), ("ranker", "writer")):
        pipeline.connect(f"{source}.documents", f"{target}.documents")
    pipeline.warm_up()
    return pipeline


def main(folder, questions):
    pipeline = pipeline_over(folder)
    asked = [json.loads(line)["question"] for line in questions.read_bytes().splitlines()]
    start = time.perf_counter()
    for question in asked:
        given = {"vector": {"text": question}} | {name: {"query": question} for name in ("words", "ranker", "writer")}
        print(pipeline.run(given)["writer"]["answer"])
    print(round((time.perf_counter() - start) / len(asked), 3))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
