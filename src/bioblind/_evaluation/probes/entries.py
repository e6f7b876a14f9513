"""The rows of a probe table: files of vectors, the release's texts under a model, and the controls that need none."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from bioblind._core.errors import InputError, listing
from bioblind._core.hashing import hashed, text_hash
from bioblind._core.intervals import Floats
from bioblind._core.progress import log, reported
from bioblind._evaluation.probes.coverage import Features, features_of, standardised
from bioblind._evaluation.probes.declarations import NO_TEXT, Declaration, of_config
from bioblind._evaluation.probes.embeddings import read_embedding
from bioblind._evaluation.probes.key import Key
from bioblind._io.rendering import one_line
from bioblind._io.writing import staged_files
from bioblind._release.reader import Release
from bioblind._snapshots.pinning import cache_folder

_BATCH_TEXTS = 512
_FINGERPRINT_TEXT = "Gene Symbol ABC1 This gene encodes a kinase that binds DNA."

Track = Literal["fixed_text", "open", "unfiltered", "control"]

DIMENSIONS = 256

_WORD = r"[^\W\d_]{2,}"  # letters alone, so that the symbols of a family share their stem


class Embedder:
    """A sentence-transformers model with a cache.

    Each distinct text is embedded once and kept in the cache, for other configs, probes and interrupted runs.
    """

    def __init__(self, model: str) -> None:
        if find_spec("sentence_transformers") is None:
            raise InputError("--embedder needs sentence-transformers. In a checkout: pip install '.[embed]'")
        from sentence_transformers import SentenceTransformer

        try:
            self._model = SentenceTransformer(model)
        except Exception as error:  # the Hub, transformers and torch each have errors of their own
            raise InputError(
                f"{model} cannot be loaded: {one_line(str(error)):.400} Expected a name on the Hugging Face Hub, "
                "or a model's folder."
            ) from error
        self.name = model
        self.most_tokens: int | None = self._model.max_seq_length
        # A folder's or a name's weights can change, so the cache knows a model by what it does.
        behaviour = self._encoded([_FINGERPRINT_TEXT]).tobytes().hex()
        self._folder = cache_folder() / "embeddings" / text_hash(behaviour, str(self.most_tokens))[:32]

    def vectors(self, texts: pl.Series) -> Floats:
        wanted = texts.to_frame("text").with_columns(hash=hashed("text", "text", 32))
        known = self._cached(wanted["hash"])
        new = wanted.unique("hash").join(known, on="hash", how="anti")
        by_length = new.sort(pl.col("text").str.len_chars(), "hash")  # so that a batch needs little padding
        for batch in reported("Embedding, batches", list(by_length.iter_slices(_BATCH_TEXTS))):
            embedded = batch.select("hash", vector=self._encoded(batch["text"].to_list()))
            with staged_files(self._folder) as folder:
                embedded.write_parquet(folder / f"{text_hash(*batch['hash'])[:32]}.parquet")
        found = wanted.join(self._cached(wanted["hash"]), on="hash", maintain_order="left")
        return found["vector"].to_numpy().astype(np.float64)

    def are_cut(self, texts: pl.Series) -> pl.Series:
        """Tell whether the model reads only the start of each text."""
        if self.most_tokens is None or not np.isfinite(self.most_tokens):
            return pl.repeat(False, texts.len(), eager=True)
        tokens = self._model.tokenizer(texts.to_list(), truncation=True, max_length=self.most_tokens + 1)
        return pl.Series([len(ids) > self.most_tokens for ids in tokens["input_ids"]])

    def _encoded(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.asarray(self._model.encode(texts, show_progress_bar=False), np.float32)

    def _cached(self, hashes: pl.Series) -> pl.DataFrame:
        if not (files := sorted(self._folder.glob("*.parquet"))):
            return pl.DataFrame(schema={"hash": pl.String})
        kept = pl.scan_parquet(files, glob=False).filter(pl.col("hash").is_in(hashes.implode()))
        return kept.unique("hash").collect()


@dataclass(frozen=True)
class Entry:
    name: str
    features: Features
    declaration: Declaration
    origin: Literal["fixed_text", "open", "control"]

    @property
    def track(self) -> Track:
        """A row that may have read the labels stands on the board apart from those that have not."""
        return self.origin if self.declaration.is_filtered else "unfiltered"


@dataclass(frozen=True)
class Texts:
    """The texts of some of a release's configs."""

    release: Release
    configs: Sequence[str]

    @classmethod
    def of(cls, release: Release, chosen: Sequence[str] | None) -> Self:
        known = list(release.manifest.question_configs)
        if unknown := [config for config in chosen or () if config not in known]:
            raise InputError(f"Expected one of the configs {listing(known)}, found {unknown[0]!r}.")
        return cls(release, [config for config in known if config in (chosen or known)])

    def __iter__(self) -> Iterator[tuple[str, pl.Series, Declaration]]:
        for config in self.configs:
            column = self.release.checked_rows(config, columns=["text"])["text"]
            yield config, column, of_config(self.release.manifest, config)


def from_files(files: Mapping[str, Path], declared: Mapping[str, Declaration], key: Key) -> Iterator[Entry]:
    for name, path in files.items():
        yield Entry(name, features_of(read_embedding(path), key), declared.get(name, Declaration()), "open")


def from_embedder(embedder: Embedder, declared: Declaration, texts: Texts, key: Key) -> Iterator[Entry]:
    """Embed each config's texts. `declared` is about what the model was trained on."""
    for config, column, declaration in texts:
        log.info("Embedding %s", config)
        cut = embedder.are_cut(column).sum()
        warnings = [f"{cut:,} texts are longer than the model's {embedder.most_tokens} tokens, and lose their ends."]
        features = Features.of_every_gene(embedder.vectors(column), key, warnings if cut else [])
        yield Entry(f"{embedder.name}:{config}", features, declaration.and_training(declared), "fixed_text")


def from_controls(texts: Texts, key: Key) -> Iterator[Entry]:
    yield Entry("control:random", Features.of_every_gene(random_vectors(key), key), NO_TEXT, "control")
    yield Entry("control:frequency", Features.of_every_gene(np.zeros((key.size, 1)), key), NO_TEXT, "control")
    for config, column, declaration in texts:
        features = Features.of_every_gene(tfidf(column), key)
        yield Entry(f"tfidf:{config}", features, declaration, "fixed_text")


def main_twin(name: str, config: str) -> str | None:
    """Give the name of the row that has `main` where this one has the config."""
    twin, found = re.subn(config.replace("_", "[_-]") + "(?!.*:)", "main", name)
    return twin if found else None


def random_vectors(key: Key) -> Floats:
    return np.random.default_rng(0).normal(size=(key.size, DIMENSIONS))


def annotation_vectors(key: Key) -> Floats:
    """Make T3's baseline: what GO already said of each gene at the earlier date, on any evidence."""
    terms = key.distinct("t3_earlier_terms")
    return _reduced(key.matrix("t3_earlier_terms", terms) + key.matrix("t3_earlier_unreviewed", terms))


def tfidf(texts: pl.Series) -> Floats:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return _reduced(TfidfVectorizer(token_pattern=_WORD, sublinear_tf=True).fit_transform(texts))


def _reduced(matrix: csr_array) -> Floats:
    from sklearn.utils.extmath import randomized_svd

    if not matrix.nnz:
        return np.zeros((matrix.shape[0], 1))
    _, strengths, directions = randomized_svd(matrix.astype(np.float64), DIMENSIONS, random_state=0)
    # Beyond the matrix's rank there is only rounding error, which standardising would blow up.
    return standardised(matrix @ directions[strengths > 1e-9 * strengths[0]].T)
